// The whole fleet on one screen, with what needs attention first.

import { get, getRows, literal, withGoodFilters } from "./api.js";
import { h } from "./dom.js";
import { AT_FIELD, filterForm } from "./filters.js";
import { clock, countOf, number, size } from "./format.js";
import { nodeMap } from "./map.js";
import { emptyFleet } from "./notices.js";
import { href } from "./place.js";
import { timeline } from "./timeline.js";
import { DEVICE_STATES, NODE_STATES, banner, card, heading, link, mark, nodeLink } from "./widgets.js";
import { note, pastBanner, problemOf, stateOf, table, tile } from "./widgets.js";

const TROUBLED = { attention: "true", sort: "severity" };
const MOST_ROWS = 6;
const MOST_EVENTS = 4;
const EVENTS_AT_ONCE = 50;
const MOST_BARS = 12;

/** @param {Query} query @returns {Promise<[Api.Summary, Api.Map, Api.Event[], Page<Api.Outlier>, Page<FleetNode>]>} */
async function askAll({ at, group }) {
  // By itself, so that it is the one to refuse a bad date.
  const past = at && (await get(["summary"], { at }));
  return Promise.all([
    past || get(["summary"]),
    get(["map"], { at, group }),
    latestChanges(at),
    get(["outliers"], { at, limit: "1" }),
    getRows(["nodes"], { at, ...TROUBLED }, MOST_ROWS),
  ]);
}

/** @param {Query} query @returns {Promise<View>} */
export async function overview(query) {
  const asked = { group: query.group ?? "", at: query.at ?? "" };
  const { answer, taken: { at = "" }, refused } = await withGoodFilters(asked, askAll);
  const [summary, map, events, outliers, troubled] = answer;
  const isEmpty = map.hostnames.length === 0;
  if (isEmpty && !at) return emptyFleet();

  const count = troubled.total;
  const models = summary.models.map((model) => ({ ...model, filter: "name" }));
  const drivers = summary.drivers.map(({ version, ...rest }) => ({ name: version, filter: "driver_version", ...rest }));
  const results = () => [
    h("div.split", {}, attention(troubled, summary), totals(summary, outliers.total)),
    card("Nodes", nodeMap(map), legend(summary.nodes)),
    h(
      "div.columns",
      {},
      card("GPUs by model", bars(models)),
      card("GPUs by driver", bars(drivers)),
      card(
        "Latest changes",
        timeline(events, { brief: true }),
        link("All events", ["events"], { until: at }),
      ),
    ),
  ];
  const status = h("span.status", {}, `Updated ${clock(Date.now())}`);
  const content = [
    heading(headline(count, summary), status, filterForm([groupField(summary), AT_FIELD], asked, refused)),
    pastBanner(at),
    withheldDrains(summary.findings.drain_withheld),
    h("div.results.stack", {}, !isEmpty && results()),
  ];
  return { title: count > 0 && !at ? `(${count}) Overview` : "Overview", content };
}

/** @param {number} count @param {Api.Summary} summary */
function headline(count, { nodes: { total, ok } }) {
  if (total === 0) return "No node had reported yet";
  if (count > 0) {
    return `${number(count)} of ${countOf(total, "node")} ${count === 1 ? "needs" : "need"} attention`;
  }
  if (ok < total) return `${number(ok)} of ${countOf(total, "node")} ok, and the rest acknowledged`;
  return total === 1 ? "The one node is ok" : `All ${number(total)} nodes are ok`;
}

/** @param {Api.Summary} summary @returns {Field} */
function groupField({ labels }) {
  const keys = Object.keys(labels).map((key) => [`label:${key}`, `Label ${key}`]);
  return { name: "group", label: "Group the map by", hint: "Name", choices: [["chassis", "Chassis"], ...keys] };
}

/** @param {number | undefined} count */
const withheldDrains = (count) =>
  count &&
  banner("critical", [
    `The brake keeps ${countOf(count, "node")} with a critical finding in service. Look for one cause. `,
    link("Show them", ["nodes"], { finding: "drain_withheld" }),
  ]);

/** @param {Page<FleetNode>} troubled @param {Api.Summary} summary */
function attention({ items, total }, { acknowledged, service }) {
  const drained = service.total - service.in_service;
  /** @type {Columns<FleetNode>} */
  const columns = { State: stateOf, Node: (node) => nodeLink(node.hostname), Problem: problemOf };
  const calm = acknowledged > 0 ? "Nothing new." : "Every node reports, and none has a fault.";
  const links = h(
    "div.legend",
    {},
    drained > 0 && link(`${number(drained)} out of service`, ["nodes"], { service: "!in_service,!unknown" }),
    acknowledged > 0 && link(`${number(acknowledged)} acknowledged`, ["nodes"], { acknowledged: "true" }),
    total > 0 && link(`All ${number(total)}`, ["nodes"], TROUBLED),
  );
  return card("Needs attention", total > 0 ? table(columns, items) : note([mark("ok"), calm]), links);
}

/** @param {Api.Summary} summary @param {number} outliers */
function totals({ nodes, gpus, usable_gpus, stale_gpus, drained_gpus, memory_bytes, models }, outliers) {
  return h(
    "div.tiles",
    {},
    tile("Nodes", number(nodes.total), `${number(nodes.total - nodes.stale)} reporting`, href(["nodes"])),
    tile(
      "GPUs",
      number(gpus.total),
      [countOf(models.length, "model"), memory_bytes > 0 && `, ${size(memory_bytes)}`],
      href(["devices"]),
    ),
    tile(
      "GPUs out of use",
      number(gpus.total - usable_gpus),
      [`${number(stale_gpus)} of them in silent nodes`, drained_gpus > 0 && `, ${number(drained_gpus)} drained`],
      href(["devices"], { usable: "false" }),
    ),
    tile("Outliers", number(outliers), "in GPUs, driver or VBIOS", href(["outliers"])),
  );
}

/**
 * The last event of each of a few nodes. One fault makes several, and a noisy node whole pages.
 * @param {string} until
 */
async function latestChanges(until) {
  /** @type {Map<string, Api.Event>} */
  const lastOfNode = new Map();
  for (let round = 0; round < MOST_EVENTS && lastOfNode.size < MOST_EVENTS; ++round) {
    const node = [...lastOfNode.keys()].map((name) => `!${literal(name)}`).join();
    /** @type {Page<Api.Event>} */
    const { items, next } = await get(["events"], { node, until, by: "occurred_at", limit: String(EVENTS_AT_ONCE) });
    for (const event of items) if (!lastOfNode.has(event.node)) lastOfNode.set(event.node, event);
    if (next === null) break;
  }
  return [...lastOfNode.values()].slice(0, MOST_EVENTS);
}

/** @param {Tally} nodes */
function legend(nodes) {
  const entry = (/** @type {string} */ state) =>
    link([mark(state), h("b", {}, number(nodes[state])), state], ["nodes"], { state });
  return h("div.legend", {}, NODE_STATES.map(entry));
}

/**
 * The GPUs of a silent node count as unknown.
 * @param {string} state
 */
const inState = (state) => (state === "unknown" ? { state: "unknown,stale", stale: "" } : { state, stale: "false" });

/** @param {{name: string | null, vendor: string | null, filter: string, gpus: Tally}[]} groups */
function bars(groups) {
  if (groups.length === 0) return note("No node has a GPU.");
  const rows = groups.slice(0, MOST_BARS).map(({ name, vendor, filter, gpus }) => {
    const query = { vendor: literal(vendor), [filter]: literal(name) };
    const states = DEVICE_STATES.filter((state) => gpus[state] > 0).reverse();
    const parts = states.map((state) => h("span", { "data-state": state, style: `flex-grow: ${gpus[state]}` }));
    const bar = h("div.bar", { style: `width: ${(100 * gpus.total) / groups[0].gpus.total}%` }, parts);
    const faults = states
      .filter((state) => state !== "ok")
      .map((state) =>
        h(
          "a.count",
          { href: href(["devices"], { ...query, ...inState(state) }), title: state, "aria-label": `${gpus[state]} ${state}` },
          mark(state),
          number(gpus[state]),
        ),
      );
    const label = link(name ?? "unknown", ["devices"], query);
    const title = h("span", {}, label, filter !== "name" && vendor && h("small.quiet", {}, ` ${vendor}`));
    return h("li", { "data-key": `${vendor} ${name}` }, h("div", {}, title, faults, h("b", {}, number(gpus.total))), bar);
  });
  const rest = groups.length - rows.length;
  return [h("ul.bars", {}, rows), rest > 0 && note(`and ${number(rest)} more`)];
}
