// The whole fleet on one screen, with what needs attention first.

import { get } from "./api.js";
import { h } from "./dom.js";
import { countOf, number, size } from "./format.js";
import { problemOf } from "./lists.js";
import { nodeMap } from "./map.js";
import { emptyFleet } from "./notices.js";
import { timeline } from "./timeline.js";
import { DEVICE_STATES, NODE_STATES, badge, card, heading } from "./widgets.js";
import { href, link, mark, nodeLink, note, table } from "./widgets.js";

const TROUBLED = NODE_STATES.filter((state) => state !== "ok");
const MOST_ROWS = 6;
const MOST_EVENTS = 4;
const MOST_BARS = 12;

/** @returns {Promise<View>} */
export async function overview() {
  /** @type {[Summary, {hostnames: string[], states: string[]}, Page<FleetEvent>, Page<Outlier>, ...Page<FleetNode>[]]} */
  const [summary, map, events, outliers, ...troubled] = await Promise.all([
    get(["summary"]),
    get(["map"]),
    get(["events"], { limit: "50" }),
    get(["outliers"], { limit: "1" }),
    ...TROUBLED.map((state) => get(["nodes"], { state, limit: String(MOST_ROWS) })),
  ]);
  if (summary.nodes.total === 0) return emptyFleet();

  const count = summary.nodes.total - summary.nodes.ok;
  const models = summary.models.map(({ name, gpus }) => ({ name, gpus }));
  const drivers = summary.drivers.map(({ version, ...rest }) => ({ name: version, ...rest }));
  const content = [
    heading(
      headline(count, summary.nodes.total),
      `As of ${new Date().toLocaleTimeString("en-GB")}`,
    ),
    h(
      "div.split",
      {},
      attention(
        troubled.flatMap((page) => page.items),
        count,
      ),
      totals(summary, outliers.total),
    ),
    card("Nodes", nodeMap(map.hostnames, map.states), legend(summary.nodes)),
    h(
      "div.columns",
      {},
      card("GPUs by model", bars(models, "model")),
      card("GPUs by driver", bars(drivers, "driver")),
      card(
        "Latest changes",
        timeline(lastOfEachNode(events.items), { brief: true }),
        link("All events", ["events"]),
      ),
    ),
  ];
  return { title: count > 0 ? `(${count}) Overview` : "Overview", content };
}

/** @param {number} count @param {number} total */
function headline(count, total) {
  if (count === 0) return total === 1 ? "The one node is ok" : `All ${number(total)} nodes are ok`;
  return `${number(count)} of ${countOf(total, "node")} ${count === 1 ? "needs" : "need"} attention`;
}

/** @param {FleetNode[]} nodes @param {number} count */
function attention(nodes, count) {
  if (count === 0) {
    return card("Needs attention", note([mark("ok"), "Every node reports, and none has a fault."]));
  }
  /** @type {import("./widgets.js").Columns<FleetNode>} */
  const columns = {
    State: (node) => badge(node.state),
    Node: (node) => nodeLink(node.hostname),
    Problem: problemOf,
  };
  const all = link(`All ${number(count)}`, ["nodes"], { state: TROUBLED.join(",") });
  return card("Needs attention", table(columns, nodes.slice(0, MOST_ROWS)), all);
}

/** @param {Summary} summary @param {number} outliers */
function totals({ nodes, gpus, memory_bytes, models }, outliers) {
  /** @param {string} name @param {Child} value @param {Child} detail @param {string} target */
  const tile = (name, value, detail, target) =>
    h(
      "a.card.tile",
      { href: target },
      h("span", {}, name),
      h("strong", {}, value),
      h("small", {}, detail),
    );
  const unusable = gpus.unavailable + gpus.unknown;
  return h(
    "div.tiles",
    {},
    tile(
      "Nodes",
      number(nodes.total),
      `${number(nodes.total - nodes.stale)} reporting`,
      href(["nodes"]),
    ),
    tile(
      "GPUs",
      number(gpus.total),
      [countOf(models.length, "model"), memory_bytes > 0 && `, ${size(memory_bytes)}`],
      href(["devices"]),
    ),
    tile(
      "GPUs out of use",
      number(unusable),
      `and ${number(gpus.degraded)} degraded`,
      href(["devices"], { state: "unavailable,unknown,degraded" }),
    ),
    tile("Outliers", number(outliers), "in driver, VBIOS or GPU count", href(["outliers"])),
  );
}

/**
 * One fault makes several events.
 * @param {FleetEvent[]} events
 */
function lastOfEachNode(events) {
  const isLast = (/** @type {FleetEvent} */ event) =>
    events.find(({ node }) => node === event.node) === event;
  return events.filter(isLast).slice(0, MOST_EVENTS);
}

/** @param {Tally} nodes */
function legend(nodes) {
  const entry = (/** @type {string} */ state) =>
    link([mark(state), h("b", {}, number(nodes[state])), state], ["nodes"], { state });
  return h("div.legend", {}, NODE_STATES.map(entry));
}

/**
 * @param {{name: string | null, vendor?: string | null, gpus: Tally}[]} groups
 * @param {string} filter
 */
function bars(groups, filter) {
  if (groups.length === 0) return note("No node has a GPU.");
  const rows = groups.slice(0, MOST_BARS).map(({ name, vendor, gpus }) => {
    const states = DEVICE_STATES.filter((state) => gpus[state] > 0).reverse();
    const bar = h(
      "div.bar",
      {},
      states.map((state) => {
        const part = h("span", { "data-state": state });
        part.style.flexGrow = String(gpus[state]);
        return part;
      }),
    );
    bar.style.width = `${(100 * gpus.total) / groups[0].gpus.total}%`;
    const faults = states
      .filter((state) => state !== "ok")
      .map((state) =>
        h(
          "small",
          { title: state, role: "img", "aria-label": `${gpus[state]} ${state}` },
          mark(state),
          number(gpus[state]),
        ),
      );
    const label = name === null ? "unknown" : link(name, ["devices"], { [filter]: name });
    const title = h("span", {}, label, vendor && h("small.quiet", {}, ` ${vendor}`));
    return h("li", {}, h("div", {}, title, faults, h("b", {}, number(gpus.total))), bar);
  });
  const rest = groups.length - rows.length;
  return [h("ul.bars", {}, rows), rest > 0 && note(`and ${number(rest)} more`)];
}
