// What came, left and failed in a period, and what that cost.

import { get, withGoodFilters } from "./api.js";
import { button, h } from "./dom.js";
import { filterForm } from "./filters.js";
import { countOf, duration, moment, number } from "./format.js";
import { EVENT_COLUMNS } from "./lists.js";
import { below, card, code, deviceLink, heading, link, nodeLink, note, table, tableCard, tile } from "./widgets.js";

const MOST_ROWS = 25;
const FIELDS = [
  { name: "from", label: "From", isDate: true },
  { name: "to", label: "To", isDate: true },
];

/** @param {number} days */
const gpuDays = (days) => (days > 0 && days < 0.05 ? "under 0.1" : number(Number(days.toFixed(1))));

/** @type {Columns<Api.ModelLoss | Api.Offender>} */
const LOSS_COLUMNS = {
  Failures: (loss) => number(loss.failures),
  "GPU-days lost": (loss) => gpuDays(loss.gpu_days_lost),
};

/** @type {Columns<Api.Offender>} */
const NODE_COLUMNS = {
  Node: (offender) => nodeLink(offender.node),
  ...LOSS_COLUMNS,
  Last: ({ last_failed_at, outcome }) => [last_failed_at.slice(0, 10), below(outcome ?? "still open")],
  Details: (offender) => offender.codes.map((one) => h("div", {}, code(one))),
};

/** @type {Columns<Api.Offender>} */
const CARD_COLUMNS = {
  Card: ({ device, serial, node }) => device && deviceLink(serial ?? device, device, node),
  Model: (offender) => offender.model,
  Slot: (offender) => offender.slot,
  ...NODE_COLUMNS,
};

/** @param {Api.Report} report */
function chart({ over_time, step_seconds }) {
  const most = Math.max(...over_time.map((step) => step.gpu_days_lost));
  const label = (/** @type {number} */ index) =>
    step_seconds < 86_400 ? moment(over_time[index].from) : over_time[index].from.slice(0, 10);
  const bars = over_time.map(({ gpu_days_lost, failures }, index) => {
    const title = `${label(index)}: ${gpuDays(gpu_days_lost)} GPU-days, ${countOf(failures, "failure")}`;
    const bar = h("span", { "data-failed": failures > 0, style: `height: ${(100 * gpu_days_lost) / (most || 1)}%` });
    return h("li", { title, "aria-label": title }, bar);
  });
  const ticks = new Set([0, Math.floor((over_time.length - 1) / 2), over_time.length - 1]);
  return h(
    "figure.chart",
    {},
    h("small", {}, gpuDays(most)),
    h("ol", {}, bars),
    h("figcaption", {}, [...ticks].map((index) => h("small", {}, label(index)))),
  );
}

/** @param {number} seconds */
const stepName = (seconds) =>
  ({ 3600: "hour", 86400: "day", 604800: "week" })[seconds] ?? `${seconds / 604_800} weeks`;

/**
 * @param {string} title @param {Api.Turnover} turnover @param {string[]} kinds Of nodes, and of cards.
 * @param {Query} period
 */
function turnoverCard(title, { nodes, devices, events }, [ofNodes, ofCards], period) {
  const counts = h(
    "span",
    {},
    link(countOf(nodes, "node"), ["events"], { kind: ofNodes, ...period }),
    ", and ",
    link(countOf(devices, "card"), ["events"], { kind: `${ofCards},device_replaced`, ...period }),
    " in known nodes",
  );
  const latest = events.slice(0, MOST_ROWS / 3);
  return card(title, latest.length > 0 ? table(EVENT_COLUMNS, latest) : note("Nothing."), counts);
}

/** @param {Api.Report} report */
function results(report) {
  const period = { since: report.from, until: report.to };
  const repeaters = report.by_card.filter((one) => one.failures > 1).length;
  const { count, gpu_days, median_seconds, longest_seconds, recoveries } = report.drains;
  const time = (/** @type {number | null} */ seconds) => (seconds === null ? "–" : duration(1000 * seconds));
  const worst = (/** @type {Api.Offender[]} */ shown, /** @type {number} */ total) =>
    total > shown.length && `The worst ${shown.length} of ${number(total)}`;
  return [
    h(
      "div.tiles.row",
      {},
      tile("GPU-days lost", gpuDays(report.gpu_days_lost), "to critical incidents"),
      tile("Failures", number(report.failures), "that began in the period"),
      tile("Cards out of use", number(report.failed_cards), `${repeaters}${repeaters === MOST_ROWS ? " or more" : ""} failed repeatedly`),
      tile("GPU-days drained", gpuDays(gpu_days), `${countOf(count, "drain")} began in the period`),
      tile("From fault to service", time(median_seconds), recoveries > 0 ? `the median of ${number(recoveries)}; at most ${time(longest_seconds)}` : "no resume after a fault"),
    ),
    report.by_model.length + report.failures > 0 &&
      card(`GPU-days lost each ${stepName(report.step_seconds)}`, chart(report), h("small.quiet", {}, "A dot marks a new failure")),
    tableCard("By model", report.by_model, { Model: (one) => one.model, ...LOSS_COLUMNS }),
    tableCard("By card, repeat offenders first", report.by_card, CARD_COLUMNS, worst(report.by_card, report.failed_cards)),
    tableCard("Failures of whole nodes", report.by_node, NODE_COLUMNS, worst(report.by_node, report.failed_nodes)),
    turnoverCard("Came", report.came, ["node_first_seen", "device_added"], period),
    turnoverCard("Left", report.left, ["node_removed", "device_removed"], period),
  ];
}

/** @param {Query} query @returns {Promise<View>} */
export async function periodReport(query) {
  /** @type {{answer: Api.Report, refused: Query}} */
  const { answer: report, refused } = await withGoodFilters(query, (taken) =>
    get(["report"], { limit: String(MOST_ROWS), ...taken }),
  );
  const period = h("span.status", {}, `${moment(report.from)} to ${moment(report.to)}`);
  const content = [
    heading("Report", period, button("Print", async () => print())),
    filterForm(FIELDS, query, refused),
    h("div.results.stack", {}, results(report)),
  ];
  return { title: "Report", content };
}
