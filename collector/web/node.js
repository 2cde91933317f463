// All that is known of one node: now, at a time, or in one of its earlier states.

import { download, get, literal, withGoodFilters } from "./api.js";
import { button, h } from "./dom.js";
import { adaptersCard, treeCard } from "./fabric.js";
import { AT_FIELD, refusals } from "./filters.js";
import { acknowledgementsCard, faultsCard, findingsCard, troublesOf } from "./findings.js";
import { countOf, duration, machineName, moment, sentence, size } from "./format.js";
import { deviceCard, linkMatrix } from "./gpus.js";
import { OUTLIER_COLUMNS } from "./lists.js";
import { acknowledgeButton, retireButton } from "./manage.js";
import { properties } from "./properties.js";
import { comparison, downloadState, stateColumns } from "./states.js";
import { timeline } from "./timeline.js";
import { badge, banner, card, code, facts, heading, labelLinks, link, note } from "./widgets.js";
import { modelLink, pastBanner, placeOf, prose, stateOf, table, tableCard } from "./widgets.js";

/** @type {Query} */
const SOFTWARE = {
  nvidia_driver: "NVIDIA driver",
  cuda_driver: "CUDA driver",
  cuda_runtime: "CUDA runtime",
  amdgpu_driver: "amdgpu",
  rocm: "ROCm",
};
/** @type {Query} A library of one maker fails on the nodes of another, and that is no fault. */
const VENDOR_OF_PROBE = { nvml: "nvidia", cuda: "nvidia", kfd: "amd" };

/** @param {string} hostname @param {Query} query @returns {Promise<View>} */
export async function nodePage(hostname, { at, inventory: state }) {
  /** @param {Query} when */
  const summary = (when) => get(["nodes", hostname, "summary"], when.at || when.inventory ? when : { retired: "true" });
  const [{ answer, taken, refused }, past] = await Promise.all([
    withGoodFilters(state ? { inventory: state } : { at }, summary),
    pastCards(hostname),
  ]);
  /** @type {Api.NodeWithDevices} */
  const node = answer;
  if (node.retired) {
    const title = heading([node.hostname, badge("info", "retired")], "It has left the fleet.");
    const cards = tableCard("Its last cards", node.devices, {
      Place: placeOf,
      Model: modelLink,
      Serial: (device) => code(device.serial),
      "Part number": (device) => code(device.part_number),
    });
    return { title: node.hostname, content: [title, cards, past] };
  }
  const isPresent = !taken.at && !taken.inventory;
  const { inventory, about, notices, troubles } = await (isPresent ? asItIs(node) : asItWas(node, taken));
  return {
    title: node.hostname,
    content: [
      heading([node.hostname, stateOf(node)], subtitleOf(node), about),
      refusals(refused, [AT_FIELD]),
      notices,
      inventory && faultsCard(inventory),
      hardware(node, inventory, troubles),
      past,
      inventory && properties(inventory),
    ],
  };
}

/** @param {Api.NodeWithDevices} node */
async function asItIs(node) {
  const { hostname } = node;
  const query = { node: literal(hostname) };
  /** @type {[Inventory, Page<Api.Incident>, Page<Api.Acknowledgement>, Page<Api.Outlier>]} */
  const [inventory, incidents, acknowledgements, outliers] = await Promise.all([
    get(["nodes", hostname]),
    get(["incidents"], { ...query, open: "true", limit: "1000" }),
    get(["acknowledgements"], { ...query, open: "true" }),
    get(["outliers"], query),
  ]);
  const about = [
    !node.acknowledged && acknowledgeButton({ node: hostname }),
    retireButton(hostname),
    button("Download JSON", () => download(`${hostname}.json`, ["nodes", hostname])),
  ];
  const troubles = troublesOf(node, inventory.findings, incidents.items);
  const notices = [
    whyAbsent(node),
    findingsCard(node, troubles),
    acknowledgementsCard(acknowledgements.items, incidents.items),
    tableCard("Differs from its kind", outliers.items, OUTLIER_COLUMNS),
  ];
  return { inventory, about, notices, troubles };
}

/** @param {Api.NodeWithDevices} node @param {Query} when */
async function asItWas(node, { at, inventory: state }) {
  const { hostname, inventory: id } = node;
  /** @type {Inventory | null} */
  const inventory = id ? await get(["nodes", hostname, "inventories", String(id)], { at }) : null;
  const about = id && button("Download JSON", () => downloadState(hostname, id, { at }));
  const troubles = troublesOf(node, inventory?.findings ?? [], []);
  const notices = [
    pastBanner(state ? node.last_seen : at),
    whyAbsent(node),
    state && (await comparison(hostname, state, inventory)),
    inventory ? findingsCard(node, troubles) : note(prose(`The whole inventory is no longer kept. ${node.problem ?? ""}`)),
  ];
  return { inventory, about, notices, troubles };
}

/** @param {Api.NodeWithDevices} node */
function subtitleOf({ gpus, last_seen, labels, ...machine }) {
  const about = [machineName(machine), countOf(gpus, "GPU"), `seen ${moment(last_seen)}`].filter(Boolean);
  return [about.join(" · "), labelLinks(labels, "nodes")];
}

/** @param {Api.NodeWithDevices} node */
const whyAbsent = ({ stale, last_seen, reported_state, problem, service }) => [
  stale && banner("stale", `No report since ${moment(last_seen)}. This is what the node said then.`),
  reported_state === "unknown" && banner("unknown", prose(`Its GPUs could not be judged: ${problem}`)),
  service && service.state !== "in_service" && banner("service", serviceOf(service)),
];

/** @param {Api.Service} service */
const serviceOf = ({ state, step, since, reason }) => [
  h("b", {}, sentence(state), step && `, at the step “${step}”`),
  since && `, since ${moment(since)}`,
  reason && prose(`: ${reason}`),
];

/** @param {Api.NodeWithDevices} node @param {Inventory | null} inventory @param {Trouble[]} troubles */
function hardware(node, inventory, troubles) {
  const reported = new Map(inventory?.devices.map((device) => [device.id, device]));
  const matrix = linkMatrix(node.devices, reported);
  const cardOf = (/** @type {Api.Device} */ device) => {
    const { id, slot, address } = device;
    const unheeded = troubles.filter(
      (one) => one.device === id && one.finding.severity !== "info" && !one.incident?.acknowledgement,
    );
    const action = unheeded.some((one) => one.incident) && acknowledgeButton({ node: node.hostname, device: id, slot, address });
    return deviceCard(device, reported.get(device.reported_id), unheeded.length > 0, action);
  };
  return [
    h("div.devices", { "data-key": "devices" }, node.devices.map(cardOf)),
    h(
      "div.columns",
      { "data-key": "system" },
      matrix && card("Links", matrix),
      inventory && card("System", system(node, inventory)),
    ),
    inventory && [treeCard(inventory), adaptersCard(inventory)],
  ];
}

/** @param {string} hostname */
async function pastCards(hostname) {
  const node = literal(hostname);
  /** @type {[Page<Api.Event>, Page<Api.StoredInventory>]} */
  const [events, states] = await Promise.all([
    get(["events"], { node, by: "occurred_at", limit: "10" }),
    get(["nodes", hostname, "inventories"], { limit: "10" }),
  ]);
  return h(
    "div.columns",
    { "data-key": "past" },
    card("Timeline", timeline(events.items, { ofNode: true }), link(`All ${events.total}`, ["events"], { node })),
    card("States", table(stateColumns(hostname), states.items), link(`All ${states.total}`, ["states", hostname])),
  );
}

/** @param {Api.NodeWithDevices} summary @param {Inventory} inventory */
function system(summary, { node, software, probes }) {
  const versions = Object.entries(software ?? {}).flatMap(([key, version]) =>
    Object.hasOwn(SOFTWARE, key) && typeof version === "string" ? [[SOFTWARE[key], code(version)]] : [],
  );
  const probe = (/** @type {Inventory["probes"][0]} */ { name, status, detail }) => {
    const vendor = VENDOR_OF_PROBE[name.split(":")[0]];
    const isNeeded = !vendor || summary.devices.some((device) => device.vendor === vendor);
    const isIdle = !isNeeded || ["absent", "skipped"].includes(status);
    const word = isNeeded ? status : "not needed";
    const chip = status === "ok" ? badge("ok", name) : badge(isIdle ? "info" : "critical", `${name}: ${word}`);
    return h("span", { title: detail }, chip);
  };
  return facts({
    Processor: node.cpu?.model,
    Threads: node.cpu?.threads,
    Memory: size(node.memory_bytes),
    "Chassis serial": code(summary.chassis_serial),
    System: node.os,
    Kernel: code(node.kernel),
    ...Object.fromEntries(versions),
    Uptime: node.uptime_ms == null ? null : duration(node.uptime_ms),
    "First seen": moment(summary.first_seen),
    Probes: h("span.chips", {}, probes.map(probe)),
  });
}
