// The parts that several views share.

import { address } from "./api.js";
import { h } from "./dom.js";
import { age, moment } from "./format.js";

// From worst to best.
export const NODE_STATES = ["critical", "warning", "unknown", "stale", "ok"];
export const DEVICE_STATES = ["unavailable", "degraded", "unknown", "ok"];

/** @param {string[]} path @param {Query} query */
export const href = (path, query = {}) => `#/${address(path, query)}`;

/** @param {Child} label @param {string[]} path @param {Query} query */
export const link = (label, path, query = {}) => h("a", { href: href(path, query) }, label);

/** @param {string} hostname */
export const nodeLink = (hostname) => h("a.host", { href: href(["nodes", hostname]) }, hostname);

/**
 * Only a UUID names one device in the whole fleet.
 * @param {Child} label
 * @param {string} id
 * @param {string} node
 */
export const deviceLink = (label, id, node) =>
  link(label, ["devices", id], /^GPU-|^[0-9a-f]{8}-/.test(id) ? {} : { node });

/**
 * Each state has a shape of its own, beside its colour.
 * @param {string} state
 */
export const mark = (state) => h("i.mark", { "data-state": state });

/** @param {string} state @param {Child} label */
export const badge = (state, label = state) =>
  h("span.badge", { "data-state": state }, mark(state), label);

/** @param {Child} value */
export const known = (value) => value ?? h("span.quiet", { title: "unknown" }, "–");

/** @param {Maybe<string>} text */
export const code = (text) => (text == null ? null : h("code", {}, text));

/** @param {string} time */
export const ago = (time) => h("time", { datetime: time, title: moment(time) }, age(time));

/** @param {Child} text */
export const note = (text) => h("p.note", {}, text);

/** @param {Child} title @param {Child} subtitle @param {Child[]} actions */
export function heading(title, subtitle, ...actions) {
  const text = h("div", {}, h("h1", {}, title), h("p", {}, subtitle));
  return h("header.heading", {}, text, h("div.actions", {}, actions));
}

/** @param {string} title @param {Child} content @param {Child} aside */
export function card(title, content, aside = null) {
  return h("section.card", {}, h("header", {}, h("h2", {}, title), aside), content);
}

/**
 * Names beside values.
 * @param {Record<string, Child>} values
 */
export function facts(values) {
  const pair = (/** @type {[string, Child]} */ [name, value]) => [
    h("dt", {}, name),
    h("dd", {}, known(value)),
  ];
  return h("dl.facts", {}, Object.entries(values).map(pair));
}

/** @template Row @typedef {Record<string, (row: Row) => Child>} Columns */

/** @template Row @param {Columns<Row>} columns @param {Row[]} rows */
export function tableRows(columns, rows) {
  const cells = (/** @type {Row} */ row) =>
    Object.entries(columns).map(([name, cell]) => h("td", { "data-name": name }, known(cell(row))));
  return rows.map((row) => h("tr", {}, cells(row)));
}

/** @template Row @param {Columns<Row>} columns @param {Row[]} rows */
export function table(columns, rows) {
  const names = Object.keys(columns).map((name) => h("th", { scope: "col" }, name));
  const head = h("thead", {}, h("tr", {}, names));
  return h("div.scroll", {}, h("table.rows", {}, head, h("tbody", {}, tableRows(columns, rows))));
}
