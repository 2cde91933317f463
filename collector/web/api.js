// Requests to the collector. Addresses are relative, so the page also works under a proxy's prefix.

import { h } from "./dom.js";

const TOKEN_KEY = "gpuinv-read-token";

export class Refusal extends Error {
  /** @param {number} status @param {string} cause */
  constructor(status, cause) {
    super(cause);
    this.status = status;
  }
}

export const token = {
  get: () => localStorage.getItem(TOKEN_KEY),
  set: (/** @type {string} */ value) => localStorage.setItem(TOKEN_KEY, value),
  forget: () => localStorage.removeItem(TOKEN_KEY),
};

/**
 * "nodes/gpu001?limit=5", for the API and for the page's own addresses alike.
 * @param {string[]} path
 * @param {Query} query
 */
export function address(path, query = {}) {
  const search = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return path.map(encodeURIComponent).join("/") + (search && `?${search}`);
}

/** @param {string[]} path @param {Query} query */
async function request(path, query = {}) {
  const headers = token.get() ? { Authorization: `Bearer ${token.get()}` } : undefined;
  const response = await fetch(`api/v1/${address(path, query)}`, { headers }).catch(() => {
    throw new Error("the collector does not answer");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({ error: response.statusText }));
  throw new Refusal(response.status, body.error);
}

/** @param {string[]} path @param {Query} query @returns {Promise<any>} */
export async function get(path, query = {}) {
  return (await request(path, query)).json();
}

/**
 * With the digits of 64-bit integers kept, as text.
 * @param {string} hostname
 * @returns {Promise<Inventory>}
 */
export async function getInventory(hostname) {
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const exact = (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
  return JSON.parse(await (await request(["nodes", hostname])).text(), exact);
}

/**
 * A plain link could not send the token.
 * @param {string} name
 * @param {string[]} path
 * @param {Query} query
 */
export async function download(name, path, query = {}) {
  const href = URL.createObjectURL(await (await request(path, query)).blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
