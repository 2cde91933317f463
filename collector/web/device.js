// Where one device has been, and what happened to it.

import { get } from "./api.js";
import { h } from "./dom.js";
import { duration, moment } from "./format.js";
import { timeline } from "./timeline.js";
import { badge, card, code, heading, nodeLink, table } from "./widgets.js";

/** @type {import("./widgets.js").Columns<Placement>} */
const COLUMNS = {
  Node: (stay) => nodeLink(stay.node),
  Address: (stay) => code(stay.address),
  From: (stay) => moment(stay.since),
  Until: (stay) => (stay.until ? moment(stay.until) : h("b", {}, "now")),
  For: ({ since, until }) => duration((until ? Date.parse(until) : Date.now()) - Date.parse(since)),
};

/** @param {string} name An id or a serial. @param {Query} query @returns {Promise<View>} */
export async function deviceHistory(name, query) {
  /** @type {{placements: Placement[], events: FleetEvent[]}} */
  const { placements, events } = await get(["devices", name], query);
  const latest = placements[0];
  /** @type {FleetDevice[]} */
  const siblings = latest.until ? [] : (await get(["nodes", latest.node, "summary"])).devices;
  const present = siblings.find((device) => device.id === latest.device);
  const title = latest.name ?? latest.device;
  const state = present
    ? [badge(present.state), present.stale && badge("stale")]
    : badge("info", "in no node");
  const content = [
    heading(
      [title, state],
      [latest.serial && ["Serial ", code(latest.serial), " · "], code(latest.device)],
    ),
    card("Where it has been", table(COLUMNS, placements)),
    card("Timeline", timeline(events)),
  ];
  return { title, content };
}
