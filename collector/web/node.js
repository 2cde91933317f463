// All that is known of one node.

import { download, get, getInventory } from "./api.js";
import { button, h } from "./dom.js";
import { age, countOf, duration, moment, size } from "./format.js";
import { deviceCard, linkMatrix } from "./gpus.js";
import { OUTLIER_COLUMNS } from "./lists.js";
import { properties } from "./properties.js";
import { timeline } from "./timeline.js";
import { badge, card, code, facts, heading, link, table } from "./widgets.js";

const SOFTWARE = {
  nvidia_driver: "NVIDIA driver",
  cuda_driver: "CUDA driver",
  cuda_runtime: "CUDA runtime",
  amdgpu_driver: "amdgpu",
  rocm: "ROCm",
};

/** @param {string} hostname @returns {Promise<View>} */
export async function nodePage(hostname) {
  /** @type {[FleetNode & {devices: FleetDevice[]}, Inventory, Page<FleetEvent>, Page<Outlier>]} */
  const [node, inventory, events, outliers] = await Promise.all([
    get(["nodes", hostname, "summary"]),
    getInventory(hostname),
    get(["events"], { node: hostname, limit: "20" }),
    get(["outliers"], { node: hostname }),
  ]);
  const reported = new Map(inventory.devices.map((device) => [device.id, device]));
  const matrix = linkMatrix(node.devices, reported);
  const labels = Object.entries(node.labels).map(([key, value]) =>
    link(code(`${key}=${value}`), ["nodes"], { label: `${key}=${value}` }),
  );
  const machine = [node.make, node.product].filter(Boolean).join(" ");
  const about = [machine, countOf(node.gpus, "GPU"), `seen ${age(node.last_seen)}`].filter(Boolean);
  const content = [
    heading(
      [hostname, badge(node.state)],
      [about.join(" · "), labels],
      button("Download JSON", () => download(`${hostname}.json`, ["nodes", hostname])),
    ),
    node.stale &&
      h(
        "p.banner",
        {},
        badge("stale"),
        `No report since ${moment(node.last_seen)}. This is what the node said then.`,
      ),
    inventory.findings.length > 0 && card("Findings", findings(inventory.findings, node.devices)),
    outliers.total > 0 && card("Differs from its kind", table(OUTLIER_COLUMNS, outliers.items)),
    h(
      "div.devices",
      {},
      node.devices.map((device, index) =>
        deviceCard(device, index, reported.get(device.reported_id)),
      ),
    ),
    h(
      "div.columns",
      {},
      matrix && card("Links", matrix),
      card("System", system(node, inventory)),
      card(
        "Timeline",
        timeline(events.items, { ofNode: true }),
        link(`All ${events.total}`, ["events"], { node: hostname }),
      ),
    ),
    properties(inventory),
  ];
  return { title: hostname, content };
}

/** @param {Finding[]} list @param {FleetDevice[]} devices */
function findings(list, devices) {
  return h(
    "ul.findings",
    {},
    list.map((finding) => {
      const index = devices.findIndex((device) => device.reported_id === finding.device);
      const place =
        index < 0 ? "" : `Device ${index} (${devices[index].address ?? finding.device}): `;
      return h(
        "li",
        {},
        badge(finding.severity),
        h("div", {}, h("b", {}, place, finding.message), h("p", {}, finding.advice)),
        code(finding.code),
      );
    }),
  );
}

/** @param {FleetNode} summary @param {Inventory} inventory */
function system(summary, { node, software, probes }) {
  const versions = Object.entries(SOFTWARE).flatMap(([key, label]) =>
    software?.[key] ? [[label, code(software[key])]] : [],
  );
  const probe = (/** @type {Inventory["probes"][0]} */ { name, status, detail }) => {
    const tone =
      status === "ok" ? "ok" : ["absent", "skipped"].includes(status) ? "info" : "critical";
    return h("span", { title: detail }, badge(tone, status === "ok" ? name : `${name}: ${status}`));
  };
  return facts({
    Processor: node.cpu?.model,
    Threads: node.cpu?.threads,
    Memory: size(node.memory_bytes),
    System: node.os,
    Kernel: code(node.kernel),
    ...Object.fromEntries(versions),
    Uptime: node.uptime_ms == null ? null : duration(node.uptime_ms),
    "First seen": moment(summary.first_seen),
    Probes: h("span.chips", {}, probes.map(probe)),
  });
}
