// One card: where it has been, what happened to it, and the report that goes back with it.

import { download, get } from "./api.js";
import { button, h } from "./dom.js";
import { duration, moment, number, sentence } from "./format.js";
import { INCIDENT_COLUMNS } from "./lists.js";
import { timeline } from "./timeline.js";
import { badge, buttonLink, card, code, facts, heading, nodeLink, note, table } from "./widgets.js";

/** @type {import("./widgets.js").Columns<Placement>} */
const STAY_COLUMNS = {
  Node: (stay) => nodeLink(stay.node),
  Slot: (stay) => stay.slot,
  Address: (stay) => code(stay.address),
  From: (stay) => moment(stay.since),
  Until: (stay) => (stay.until ? moment(stay.until) : h("b", {}, "now")),
  For: ({ since, until }) => duration((until ? Date.parse(until) : Date.now()) - Date.parse(since)),
};

/** @type {import("./widgets.js").Columns<ReturnedFault>} */
const FAULT_COLUMNS = {
  First: ({ time }) => time && moment(time),
  Last: ({ last_time }) => last_time && moment(last_time),
  Times: (fault) => number(fault.count),
  Details: (fault) => fault.message,
};

/** @type {import("./widgets.js").Columns<{id: string, value: number, read_at: string}>} */
const COUNT_COLUMNS = {
  Count: ({ id }) => sentence(id),
  Highest: ({ value }) => number(value),
  Read: ({ read_at }) => moment(read_at),
};

/** @param {string} name An id or a serial. @param {Query} query @returns {Promise<View>} */
export async function deviceHistory(name, query) {
  /** @type {{placements: Placement[], events: FleetEvent[], incidents: Incident[]}} */
  const { placements, events, incidents } = await get(["devices", name], query);
  const latest = placements[0];
  /** @type {FleetDevice[]} */
  const siblings = latest.until ? [] : (await get(["nodes", latest.node, "summary"])).devices;
  const present = siblings.find((device) => device.id === latest.device);
  const title = latest.name ?? latest.device;
  const state = present
    ? [badge(present.state), present.stale && badge("stale")]
    : badge("info", !latest.until && latest.device.startsWith("adapter-") ? `in ${latest.node}` : "in no node");
  const content = [
    heading(
      [title, state],
      [latest.serial && ["Serial ", code(latest.serial), " · "], code(latest.device)],
      buttonLink("Return report", ["rma", name], query),
    ),
    card("Where it has been", table(STAY_COLUMNS, placements)),
    incidents.length > 0 && card("Incidents", table(INCIDENT_COLUMNS, incidents)),
    card("Timeline", timeline(events)),
  ];
  return { title, content };
}

/** @param {string} name An id or a serial. @param {Query} query @returns {Promise<View>} */
export async function returnReport(name, query) {
  /** @type {ReturnReport} */
  const report = await get(["devices", name, "rma"], query);
  /** @template Row @param {string} title @param {import("./widgets.js").Columns<Row>} columns @param {Row[]} rows */
  const section = (title, columns, rows) => card(title, rows.length > 0 ? table(columns, rows) : note("None recorded."));
  const counts = Object.entries(report.error_counts).map(([id, count]) => ({ id, ...count }));
  // It goes to a stranger, so without what admins have noted.
  const incidents = report.incidents.map((incident) => ({ ...incident, acknowledgement: null }));
  const { State, Node, Details, For } = INCIDENT_COLUMNS;
  const From = (/** @type {Incident} */ incident) => moment(incident.started_at);
  const title = `Return report for ${report.serial ?? report.device}`;
  const content = [
    heading(
      title,
      `Made on ${moment(report.made_at)}`,
      button("Print", async () => print()),
      button("Download", () =>
        download(`return-${report.serial ?? report.device}.txt`, ["devices", name, "rma.txt"], query),
      ),
    ),
    h(
      "div.columns",
      {},
      card(
        "The card",
        facts({
          Model: report.model,
          Serial: code(report.serial),
          "Part number": code(report.part_number),
          Id: code(report.device),
          VBIOS: code(report.vbios),
          Driver: code(report.driver),
        }),
      ),
      card(
        "Where it was last",
        facts({
          Node: nodeLink(report.node),
          Slot: report.slot,
          Address: code(report.address),
          Chassis: [report.make, report.product].filter(Boolean).join(" ") || null,
          "Chassis serial": code(report.chassis_serial),
        }),
      ),
    ),
    section("Error counts", COUNT_COLUMNS, counts),
    section("Faults", FAULT_COLUMNS, report.faults),
    section("Tests", FAULT_COLUMNS, report.tests),
    section("Incidents", { From, For, State, Node, Details }, incidents),
    section("Where it has been", STAY_COLUMNS, report.placements),
  ];
  return { title, content };
}
