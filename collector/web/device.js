// One card: where it has been, what happened to it, and the report that goes back with it.

import { download, get } from "./api.js";
import { button, h } from "./dom.js";
import { machineName, moment, number, placeInRack, sentence, timeBetween } from "./format.js";
import { INCIDENT_COLUMNS } from "./lists.js";
import { timeline } from "./timeline.js";
import { badge, below, buttonLink, card, code, facts, heading, nodeLink, note, prose, tableCard } from "./widgets.js";

/** @type {Columns<Api.Placement>} */
const STAY_COLUMNS = {
  Node: (stay) => nodeLink(stay.node),
  Slot: (stay) => stay.slot,
  Address: (stay) => code(stay.address),
  From: (stay) => moment(stay.since),
  Until: (stay) => (stay.until ? moment(stay.until) : h("b", {}, "now")),
  For: ({ since, until }) => timeBetween(since, until),
};

/** @type {Columns<Api.CardFault>} */
const FAULT_COLUMNS = {
  First: ({ time }) => time && moment(time),
  Last: ({ last_time }) => last_time && moment(last_time),
  Times: (fault) => number(fault.count),
  Details: (fault) => prose(fault.message),
};

/** @param {Api.Speed[]} series The newest first. */
function speedChart(series) {
  const most = Math.max(...series.flatMap(({ value, peer_median }) => [value, peer_median ?? 0]));
  const bars = series.map(({ tested_at, node, text, value, peer_median, slow }) => {
    const bar = h("span", { "data-slow": slow, style: `height: ${(100 * value) / most}%` });
    const line = peer_median !== null && h("i", { style: `bottom: ${(100 * peer_median) / most}%` });
    const title = `${moment(tested_at)} in ${node}: ${text}`;
    return h("li", { title, "aria-label": title }, bar, line);
  });
  return h("figure.chart.small", {}, h("ol", {}, bars.reverse()));
}

/**
 * What a card's tests have measured, beside what like cards reach.
 * @param {string} title @param {Api.Speed[]} speeds
 */
function speedsCard(title, speeds) {
  const names = new Set(speeds.map(({ name }) => name));
  const rows = [...names].map((id) => ({ id, series: speeds.filter(({ name }) => name === id) }));
  const measured = (/** @type {Api.Speed} */ speed) => [speed.text, below(moment(speed.tested_at))];
  /** @type {Columns<typeof rows[0]>} */
  const columns = {
    Test: ({ id }) => code(id),
    First: ({ series }) => measured(series[series.length - 1]),
    "Over time": ({ series }) => speedChart(series),
    Latest: ({ series }) => measured(series[0]),
    "Like GPUs": ({ series }) => series[0].peer_text,
    State: ({ series: [{ slow, value, peer_median }] }) =>
      peer_median && badge(slow ? "warning" : "ok", `${Math.round((100 * value) / peer_median)}%`),
  };
  return tableCard(title, rows, columns, h("small.quiet", {}, "The line is the median of like GPUs on other nodes"));
}

/** @param {string} name An id or a serial. @param {Query} query @returns {Promise<View>} */
export async function deviceHistory(name, query) {
  /** @type {Api.DeviceHistory} */
  const { placements, events, incidents, speeds } = await get(["devices", name], query);
  const latest = placements[0];
  /** @type {Api.Device[]} */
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
    tableCard("Where it has been", placements, STAY_COLUMNS),
    tableCard("Incidents", incidents, INCIDENT_COLUMNS),
    speedsCard("Speeds", speeds.filter(({ device }) => device === latest.device)),
    card("Timeline", timeline(events)),
  ];
  return { title, content };
}

/** @type {Columns<Api.PlacementInMachine | Api.IncidentInMachine>} */
const CHASSIS_COLUMNS = {
  Chassis: (one) => (machineName(one) || one.chassis_serial) && [machineName(one), below(one.chassis_serial)],
  Driver: (one) => code(one.driver),
};

/** @template Row @param {string} title @param {Row[]} rows @param {Columns<Row>} columns */
const section = (title, rows, columns) => tableCard(title, rows, columns) || card(title, note("None recorded."));

/** @param {Api.ReturnedCard} one @param {string} suffix Tells it from the other GPUs of its board. */
function returnedCard(one, suffix) {
  const counts = Object.entries(one.error_counts).map(([id, count]) => ({ id, ...count }));
  const identity = facts({
    Model: one.model,
    Serial: code(one.serial),
    "Part number": code(one.part_number),
    Id: code(one.device),
    ...(one.firmware ? { Firmware: code(one.firmware) } : { VBIOS: code(one.vbios) }),
    Driver: code(one.driver),
  });
  const place = facts({
    Node: nodeLink(one.node),
    Slot: one.slot,
    Address: code(one.address),
    ...(one.location && { Location: placeInRack(one.location) }),
    Chassis: machineName(one),
    "Chassis serial": code(one.chassis_serial),
  });
  return [
    h("div.columns", { "data-key": one.device }, card(`The card${suffix}`, identity), card("Where it was last", place)),
    section(`Error counts${suffix}`, counts, {
      Count: ({ id }) => sentence(id),
      Highest: ({ value }) => number(value),
      Read: ({ read_at }) => moment(read_at),
    }),
    section(`Faults${suffix}`, one.faults, FAULT_COLUMNS),
    section(`Tests${suffix}`, one.tests, FAULT_COLUMNS),
    speedsCard(`Speeds${suffix}`, one.speeds),
  ];
}

/** @param {string} name An id or a serial. @param {Query} query @returns {Promise<View>} */
export async function returnReport(name, query) {
  /** @type {Api.ReturnReport} */
  const report = await get(["devices", name, "rma"], query);
  const { cards } = report;
  const suffixOf = (/** @type {number} */ index) => (cards.length > 1 ? `, GPU ${index + 1} of ${cards.length}` : "");
  /** @type {Columns<{device: string | null}>} */
  const whichGpu = cards.length > 1 ? { GPU: ({ device }) => cards.findIndex((one) => one.device === device) + 1 || null } : {};
  const { State, Node, Details, For } = INCIDENT_COLUMNS;
  const From = (/** @type {Api.Incident} */ incident) => moment(incident.started_at);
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
    cards.map((one, index) => returnedCard(one, suffixOf(index))),
    section("Incidents", report.incidents, { ...whichGpu, From, For, State, Node, ...CHASSIS_COLUMNS, Details }),
    section("Where it has been", report.placements, { ...whichGpu, ...STAY_COLUMNS, ...CHASSIS_COLUMNS }),
  ];
  return { title, content };
}
