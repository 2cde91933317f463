// The tables of nodes, devices, events and outliers.

import { download, get } from "./api.js";
import { button, h } from "./dom.js";
import { age, number, sentence, size } from "./format.js";
import { listing } from "./listing.js";
import { deviceOf, toneOf } from "./timeline.js";
import { DEVICE_STATES, NODE_STATES, ago, badge, code, deviceLink } from "./widgets.js";
import { link, mark, nodeLink } from "./widgets.js";

const EVENT_KINDS = `node_first_seen node_removed device_added device_removed device_replaced
  device_moved driver_changed vbios_changed partitions_changed ecc_changed memory_changed
  state_changed links_changed memory_repaired finding_raised finding_cleared`.split(/\s+/);
const TRAITS = { gpu_count: "GPU count", driver: "Driver", vbios: "VBIOS" };

/** @param {(string | null)[]} values */
const choicesOf = (values) => [...new Set(values)].flatMap((value) => (value ? [[value]] : []));

/** @param {Summary} summary @param {string[]} states @returns {import("./listing.js").Field[]} */
const fleetFields = ({ models, drivers }, states) => [
  { name: "q", label: "Search", hint: "Host, serial or UUID" },
  { name: "state", label: "State", choices: choicesOf(states) },
  { name: "vendor", label: "Vendor", choices: choicesOf(models.map((model) => model.vendor)) },
  { name: "model", label: "Model", choices: choicesOf(models.map((model) => model.name)) },
  { name: "driver", label: "Driver", choices: choicesOf(drivers.map((driver) => driver.version)) },
];

/** @param {FleetNode} node */
export function problemOf({ stale, last_seen, problem }) {
  if (!stale) return problem ?? "";
  return `last report ${age(last_seen)}${problem ? `; then: ${problem}` : ""}`;
}

/** @param {Query} query */
export async function nodeList(query) {
  /** @type {Summary} */
  const summary = await get(["summary"]);
  /** @type {import("./widgets.js").Columns<FleetNode>} */
  const columns = {
    State: (node) => badge(node.state),
    Node: (node) => nodeLink(node.hostname),
    GPUs: ({ gpus, models }) => (gpus > 0 ? `${gpus} × ${models.join(", ") || "unknown"}` : "none"),
    Driver: (node) => code(node.drivers.join(", ") || null),
    Problem: problemOf,
    Seen: (node) => ago(node.last_seen),
  };
  const fields = [
    ...fleetFields(summary, NODE_STATES),
    { name: "finding", label: "Finding", choices: choicesOf(Object.keys(summary.findings)) },
    { name: "label", label: "Label", hint: "rack=b12" },
  ];
  const actions = (/** @type {() => Query} */ filters) =>
    ["nodes.conf", "gres.conf"].map((file) =>
      button(`Slurm ${file}`, () => download(file, ["slurm", file], filters())),
    );
  return listing({ route: "nodes", noun: "node", columns, fields, actions }, query);
}

/** @param {Query} query */
export async function deviceList(query) {
  /** @type {import("./widgets.js").Columns<FleetDevice>} */
  const columns = {
    State: (device) => [badge(device.state), device.stale && badge("stale")],
    Node: (device) => nodeLink(device.node),
    Model: (device) => deviceLink(device.name ?? device.id, device.id, device.node),
    Serial: ({ serial, last_known }) =>
      serial === null ? null : [code(serial), last_known && h("small.quiet", {}, " last known")],
    Address: (device) => code(device.address),
    Memory: (device) => size(device.memory_bytes),
    Capability: (device) => device.compute_capability,
    Driver: (device) => code(device.driver),
    VBIOS: (device) => code(device.vbios),
  };
  const types = [
    ["gpu,accelerator,cpu", "All"],
    ["cpu", "Processors"],
  ];
  return listing(
    {
      route: "devices",
      noun: "device",
      columns,
      fields: [
        ...fleetFields(await get(["summary"]), [...DEVICE_STATES, "stale"]),
        { name: "min_memory", label: "Memory from", hint: "40GiB" },
        { name: "min_capability", label: "Capability from", hint: "8.0" },
        { name: "extension", label: "OpenCL extension", hint: "cl_khr_fp64" },
        { name: "type", label: "Type", hint: "GPUs", choices: types },
      ],
      defaults: { type: "gpu,accelerator" },
      actions: (filters) =>
        button("Download CSV", () =>
          download("devices.csv", ["devices.csv"], { ...filters(), spreadsheet: "true" }),
        ),
      whenEmpty: ({ q }) =>
        q && link("Look in the history for this serial or UUID", ["devices", q]),
    },
    query,
  );
}

/** @param {Query} query */
export function eventList(query) {
  /** @type {import("./widgets.js").Columns<FleetEvent>} */
  const columns = {
    When: (event) => ago(event.time),
    Event: (event) => [mark(toneOf(event)), sentence(event.kind)],
    Node: (event) => nodeLink(event.node),
    Device: (event) => deviceOf(event) ?? "",
    Details: (event) => event.message,
  };
  const ages = [
    ["1h", "Hour"],
    ["24h", "Day"],
    ["7d", "Week"],
    ["30d", "30 days"],
  ];
  const fields = [
    { name: "node", label: "Node", hint: "Its whole name" },
    { name: "kind", label: "Kind", choices: EVENT_KINDS.map((kind) => [kind, sentence(kind)]) },
    { name: "since", label: "In the last", hint: "Any time", choices: ages },
  ];
  return listing({ route: "events", noun: "event", columns, fields }, query);
}

/** @type {import("./widgets.js").Columns<Outlier>} */
export const OUTLIER_COLUMNS = {
  "Differs in": ({ property, subject }) => [
    TRAITS[property],
    subject && h("small.quiet", {}, ` ${subject}`),
  ],
  "It has": (outlier) => h("code.odd", {}, outlier.value),
  "Most have": (outlier) => code(outlier.usual),
  Among: ({ agreeing, peers, product }) => `${number(agreeing)} of ${number(peers)} × ${product}`,
};

/** @param {Query} query */
export function outlierList(query) {
  return listing(
    {
      route: "outliers",
      noun: "outlier",
      about: "Each is a way in which a node differs from most nodes of its make and model.",
      columns: {
        Node: (/** @type {Outlier} */ outlier) => nodeLink(outlier.node),
        ...OUTLIER_COLUMNS,
      },
      fields: [{ name: "node", label: "Node", hint: "Its whole name" }],
    },
    query,
  );
}
