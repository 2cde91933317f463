// A node's devices: a card for each, and the links between them.

import { h } from "./dom.js";
import { size } from "./format.js";
import { badge, code, deviceLink, facts, note } from "./widgets.js";

/** @param {Maybe<number>} value @param {string} unit */
const withUnit = (value, unit) => (value == null ? null : `${Math.round(value)} ${unit}`);

/** @param {Device | undefined} device */
function pcieOf(device) {
  const { width, max_width } = device?.pci?.link ?? {};
  if (width == null) return null;
  const generation = device?.readings?.pcie_generation;
  return `${generation ? `Gen ${generation} ` : ""}x${width}${max_width && max_width > width ? ` of x${max_width}` : ""}`;
}

/** @param {Partition[]} partitions */
function partitionsOf(partitions) {
  return h(
    "ul.partitions",
    { "aria-label": "Partitions" },
    partitions.map((partition) => {
      const title = [partition.id, size(partition.memory_bytes)].filter(Boolean).join(", ");
      const block = h("li", { title }, partition.profile ?? partition.kind ?? partition.id);
      block.style.flexGrow = String(partition.compute_units ?? 1);
      return block;
    }),
  );
}

/**
 * @param {FleetDevice} known As the collector knows it, from earlier reports too.
 * @param {number} index
 * @param {Device | undefined} device As the latest report has it.
 */
export function deviceCard(known, index, device) {
  const readings = device?.readings ?? {};
  const power = withUnit(readings.power_watts, "W");
  const limit = withUnit(device?.power_limit_watts, "W");
  const title = h(
    "h2",
    { title: known.name },
    deviceLink(known.name ?? known.id, known.id, known.node),
  );
  return h(
    "section.card.device",
    { "data-state": known.state },
    h("header", {}, h("span.index", {}, index), title, badge(known.state)),
    facts({
      Address: code(known.address),
      Serial: code(known.serial),
      Memory: size(known.memory_bytes),
      VBIOS: code(known.vbios),
      PCIe: pcieOf(device),
      Temperature: withUnit(readings.temperature_celsius, "°C"),
      Power: power && limit ? `${power} of ${limit}` : power,
    }),
    Boolean(device?.partitions?.length) && partitionsOf(device?.partitions ?? []),
    known.last_known && note("It does not answer; this is what was last known."),
  );
}

/**
 * Nothing where no device has a link.
 * @param {FleetDevice[]} devices
 * @param {Map<string, Device>} reported
 */
export function linkMatrix(devices, reported) {
  const linksOf = (/** @type {FleetDevice} */ device) =>
    reported.get(device.reported_id)?.links ?? [];
  const gpus = [...devices.entries()].filter(([, device]) => device.type !== "cpu");
  if (!devices.some((device) => linksOf(device).length > 0)) return null;
  if (gpus.length > 64)
    return note("Too many devices for a matrix; the links are under All properties.");

  /** @param {FleetDevice} from @param {FleetDevice} to */
  const cell = (from, to) => {
    const link = linksOf(from).find(({ peer }) => peer === to.reported_id);
    if (!link) return h("td", {}, from === to ? "" : "–");
    const name = link.kind === "nvlink" ? "NV" : link.kind.toUpperCase();
    return h(
      "td.linked",
      { title: link.through_switch ? "through a switch" : "direct" },
      name,
      link.count,
    );
  };
  const head = h(
    "tr",
    {},
    h("td"),
    gpus.map(([index]) => h("th", { scope: "col" }, index)),
  );
  const rows = gpus.map(([index, from]) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, index),
      gpus.map(([, to]) => cell(from, to)),
    ),
  );
  return h("div.scroll", { tabindex: 0 }, h("table.matrix", {}, head, rows));
}
