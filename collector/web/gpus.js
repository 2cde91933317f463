// A node's devices: a card for each, and the links between them.

import { h } from "./dom.js";
import { placeInRack, size } from "./format.js";
import { badge, code, facts, modelLink, note, placeOf } from "./widgets.js";

/** @param {Maybe<number>} value @param {string} unit */
const withUnit = (value, unit) => (value == null ? null : `${Math.round(value)} ${unit}`);

/** @param {Device | undefined} device */
function pcieOf(device) {
  const { width, max_width } = device?.pci?.link ?? {};
  if (width == null) return null;
  const generation = device?.readings?.pcie_generation;
  return `${generation ? `Gen ${generation} ` : ""}x${width}${max_width && max_width > width ? ` of x${max_width}` : ""}`;
}

/**
 * Each is as wide as its share of the compute units, so that what is not handed out shows too.
 * @param {Device} device
 */
function partitionsOf({ partitions = [], compute_units }) {
  const unitsOf = (/** @type {typeof partitions[0]} */ partition) => partition.compute_units ?? 1;
  const used = partitions.reduce((sum, partition) => sum + unitsOf(partition), 0);
  const isCounted = partitions.every((partition) => partition.compute_units);
  const whole = Math.max(used, (isCounted && compute_units) || 0);
  const blocks = partitions.map((partition) => {
    const title = [partition.id, size(partition.memory_bytes)].filter(Boolean).join(", ");
    const style = `width: ${(100 * unitsOf(partition)) / whole}%`;
    return h("li", { title, style }, partition.profile ?? partition.kind ?? partition.id);
  });
  return blocks.length > 0 && h("ul.partitions", { "aria-label": "Partitions" }, blocks);
}

/**
 * @param {Api.Device} known As the collector knows it, from earlier reports too.
 * @param {Device | undefined} device As the latest report has it.
 * @param {boolean} needsAttention
 * @param {Child} action
 */
export function deviceCard(known, device, needsAttention, action) {
  const readings = device?.readings ?? {};
  const power = withUnit(readings.power_watts, "W");
  const limit = withUnit(device?.power_limit_watts, "W");
  const title = h("h2", { title: known.name }, modelLink(known));
  return h(
    "section.card.device",
    { "data-state": known.state, "data-attention": needsAttention, "data-key": known.address ?? known.id },
    h("header", {}, h("span.index", {}, placeOf(known) ?? known.type), title, badge(known.state)),
    facts({
      Address: code(known.address),
      ...(device?.location && { Location: placeInRack(device.location) }),
      Serial: code(known.serial),
      "Part number": code(known.part_number),
      Memory: size(known.memory_bytes),
      VBIOS: code(known.vbios),
      PCIe: pcieOf(device),
      Temperature: withUnit(readings.temperature_celsius, "°C"),
      Power: power && limit ? `${power} of ${limit}` : power,
    }),
    device && partitionsOf(device),
    known.last_known && note("It does not answer; this is what was last known."),
    action,
  );
}

/**
 * Nothing where no device has a link.
 * @param {Api.Device[]} devices
 * @param {Map<string, Device>} reported
 */
export function linkMatrix(devices, reported) {
  const linksOf = (/** @type {Api.Device} */ device) =>
    reported.get(device.reported_id)?.links ?? [];
  const gpus = devices.filter((device) => device.type !== "cpu");
  const bySlot = new Set(gpus.map(({ slot }) => slot ?? gpus[0].slot)).size === gpus.length && gpus[0]?.slot;
  const nameOf = (/** @type {Api.Device} */ { slot, address, id }) =>
    bySlot ? slot : (address?.replace(/^0000:|:00\.0$/g, "") ?? id);
  if (!devices.some((device) => linksOf(device).length > 0)) return null;
  if (gpus.length > 64)
    return note("Too many devices for a matrix; the links are under All properties.");

  /** @param {Api.Device} from @param {Api.Device} to */
  const cell = (from, to) => {
    const link = linksOf(from).find(({ peer }) => peer === to.reported_id);
    if (!link) return h("td", {}, from === to ? "" : "–");
    const name = link.kind !== "nvlink" ? link.kind.toUpperCase() : link.through_switch ? "NS" : "NV";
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
    h("td", {}, bySlot ? "Slot" : "Bus"),
    gpus.map((gpu) => h("th", { scope: "col" }, nameOf(gpu))),
  );
  const rows = gpus.map((from) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, nameOf(from)),
      gpus.map((to) => cell(from, to)),
    ),
  );
  const hasNvLinks = gpus.some((gpu) => linksOf(gpu).some(({ kind }) => kind === "nvlink"));
  return [
    h("div.scroll", { tabindex: 0 }, h("table.matrix", {}, head, rows)),
    hasNvLinks && note("NV: that many NVLinks, direct. NS: through NVSwitch."),
  ];
}
