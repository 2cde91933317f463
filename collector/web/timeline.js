// Events, newest first.

import { h } from "./dom.js";
import { sentence } from "./format.js";
import { ago, deviceLink, mark, nodeLink, note } from "./widgets.js";

/**
 * The state whose mark says how good or bad the news is.
 * @param {FleetEvent} event
 */
export function toneOf({ kind, severity, after }) {
  if (kind === "finding_raised") return severity ?? "info";
  if (kind === "state_changed") return after ?? "info";
  if (kind === "finding_cleared") return "ok";
  return kind === "device_removed" ? "warning" : "info";
}

/** @param {FleetEvent} event */
export const deviceOf = ({ device, node }) =>
  device === null
    ? null
    : deviceLink(
        h("code", { title: device }, device.slice(0, 16).replace(/^(GPU-\w{8}).*/, "$1")),
        device,
        node,
      );

/** @param {FleetEvent[]} events @param {{brief?: boolean, ofNode?: boolean}} options */
export function timeline(events, { brief = false, ofNode = false } = {}) {
  if (events.length === 0) return note("Nothing has changed.");
  const entry = (/** @type {FleetEvent} */ event) => {
    const subject = ofNode ? deviceOf(event) : nodeLink(event.node);
    const head = h("div", {}, h("b", {}, sentence(event.kind)), subject, ago(event.time));
    return h(
      "li",
      {},
      mark(toneOf(event)),
      head,
      h("p", { title: brief && event.message }, event.message),
    );
  };
  return h("ol.timeline", { "data-brief": brief }, events.map(entry));
}
