// Requests to the collector. Addresses are relative, so the page also works under a proxy's prefix.

import { h } from "./dom.js";

export const TOKEN_KEY = "gpuinv-read-token";
const PATIENCE_MS = 10_000;
// For downloads, and for a past in which all of a large fleet looked otherwise.
const LONG_PATIENCE_MS = 180_000;
const LARGEST_PAGE = 1000;

/** @type {Set<AbortController>} */
const questions = new Set();

export class Refusal extends Error {
  /** @param {number} status @param {string} cause */
  constructor(status, cause) {
    super(cause);
    this.status = status;
  }
}

/** @param {unknown} error @param {number[]} statuses */
export const isRefusal = (error, ...statuses) =>
  error instanceof Refusal && statuses.includes(error.status);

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

/**
 * As one value of a filter, in which these signs would make a list or a negation.
 * @param {string | null} value
 */
export function literal(value) {
  // The map asks for every node, and a test is several times as quick as a replacement.
  return value && /[\\,!]/.test(value) ? value.replace(/[\\,!]/g, "\\$&") : (value ?? "unknown");
}

/**
 * A proxy answers in words of its own, and over HTTP/2 without even a status text.
 * @param {number} status @param {string} body
 */
function refusalOf(status, body) {
  try {
    const { error } = JSON.parse(body);
    if (typeof error === "string" && error) return new Refusal(status, error);
  } catch {}
  return new Error(`the collector cannot be reached (HTTP ${status})`);
}

/**
 * The whole body, in time.
 * @param {string[]} path
 * @param {Query} query
 * @param {{method?: string, body?: string, bearer?: string | null, control?: AbortController, isSlow?: boolean}} options
 */
async function request(path, query, options) {
  const { method, body, bearer = token.get(), control = new AbortController(), isSlow } = options;
  const timer = setTimeout(() => control.abort(), isSlow ? LONG_PATIENCE_MS : PATIENCE_MS);
  const headers = bearer ? { Authorization: `Bearer ${bearer}` } : undefined;
  const [response, bytes] = await fetch(`api/v1/${address(path, query)}`, {
    method,
    body,
    headers,
    signal: control.signal,
  })
    .then(async (answer) => /** @type {const} */ ([answer, await answer.arrayBuffer()]))
    .catch(() => {
      throw new Error("the collector does not answer");
    })
    .finally(() => clearTimeout(timer));
  if (response.ok) return bytes;
  throw refusalOf(response.status, new TextDecoder().decode(bytes));
}

/** @param {string[]} path @param {Query} query @returns {Promise<any>} */
export async function get(path, query = {}) {
  const control = new AbortController();
  questions.add(control);
  const isSlow = Boolean(query.at);
  const bytes = await request(path, query, { control, isSlow }).finally(() =>
    questions.delete(control),
  );
  // The digits of an inventory's 64-bit integers are kept, as text.
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const exact = (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
  try {
    return JSON.parse(new TextDecoder().decode(bytes), path.length > 1 ? exact : undefined);
  } catch {
    throw new Error("something other than the collector has answered");
  }
}

/** Gives up all that `get` waits for. */
export function dropQuestions() {
  for (const control of questions) control.abort();
}

/**
 * The first rows of a list, from as many pages as that takes.
 * @param {string[]} path @param {Query} query @param {number} count
 * @returns {Promise<Page<any>>}
 */
export async function getRows(path, query, count) {
  /** @type {Page<any>} */
  let page = { items: [], total: 0, next: "" };
  while (page.next !== null && page.items.length < count) {
    const limit = String(Math.min(count - page.items.length, LARGEST_PAGE));
    const more = await get(path, { ...query, limit, cursor: page.next });
    page = { ...more, items: [...page.items, ...more.items] };
  }
  return page;
}

/**
 * @param {string} method
 * @param {string[]} path
 * @param {object | undefined} body
 * @param {string | null} bearer
 */
export const change = (method, path, body, bearer) =>
  request(path, {}, { method, body: JSON.stringify(body), bearer });

/**
 * A plain link could not send the token.
 * @param {string} name
 * @param {string[]} path
 * @param {Query} query
 */
export async function download(name, path, query = {}) {
  const href = URL.createObjectURL(new Blob([await request(path, query, { isSlow: true })]));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
