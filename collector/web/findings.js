// What is wrong with a node, what admins have said of that, and the faults that it remembers.

import { literal } from "./api.js";
import { h } from "./dom.js";
import { moment, number } from "./format.js";
import { acknowledgeButton, acknowledgementNote, dismissButton, withdrawButton } from "./manage.js";
import { badge, below, card, code, link, placeOf, prose, tableCard } from "./widgets.js";

const SEVERITIES = ["critical", "warning", "info"];
/** @type {Query} */
const CODE_NAMES = { xid: "Xid", sxid: "SXid" };
/** @type {Query} */
const JOB_NAMES = { slurm: "Slurm job ", htcondor: "HTCondor ", kubernetes: "Pod " };
const MOST_NOTICES = 10;

/**
 * The report's findings, and the incidents that it cannot show: the collector's own, and those that
 * the node could not look at again.
 * @param {Api.NodeWithDevices} node @param {Finding[]} findings @param {Api.Incident[]} incidents
 * @returns {Trouble[]}
 */
export function troublesOf(node, findings, incidents) {
  const unmatched = new Set(incidents.filter((one) => one.code !== "out_of_service"));
  const reported = findings.map((finding) => {
    const device = node.devices.find((one) => one.reported_id === finding.device);
    const id = device?.id ?? finding.device ?? finding.adapter ?? null;
    const incident = incidents.find((one) => one.code === finding.code && one.device === id);
    if (incident) unmatched.delete(incident);
    return { finding, incident, device: id, part: device ?? incident };
  });
  const others = [...unmatched].map((incident) => ({ finding: incident, incident, device: incident.device, part: incident }));
  const rank = (/** @type {{finding: Finding}} */ one) => SEVERITIES.indexOf(one.finding.severity);
  return [...reported, ...others].sort((one, other) => rank(one) - rank(other));
}

/** @param {Api.NodeWithDevices} node @param {Trouble[]} troubles */
export function findingsCard(node, troubles) {
  const items = troubles.map(({ finding, incident, part }) => {
    const names = finding.device ? [(part && placeOf(part)) ?? finding.device] : [];
    if (part?.serial) names.push(`serial ${part.serial}`);
    const isCollectors = finding === incident && ["device_missing", "adapter_missing"].includes(finding.code);
    return h(
      "li",
      { "data-key": `${finding.code} ${finding.device ?? finding.adapter}` },
      badge(finding.severity),
      h(
        "div",
        {},
        h("b", {}, names.length > 0 && `${names.join(", ")}: `, prose(finding.message)),
        h("p.quiet", {}, prose(finding.advice)),
        below([code(finding.code), incident && ` since ${moment(incident.started_at)}`]),
        incident?.acknowledgement && acknowledgementNote(incident.acknowledgement),
      ),
      isCollectors && finding.device && dismissButton(node.hostname, finding.device),
      incident && incident.severity !== "info" && !incident.acknowledgement && acknowledgeButton(incident),
    );
  });
  return items.length > 0 && card("Findings", h("ul.findings", {}, items));
}

/** @param {Api.Acknowledgement[]} acknowledgements @param {Api.Incident[]} incidents Those that are open. */
export function acknowledgementsCard(acknowledgements, incidents) {
  /** @param {Api.Acknowledgement} acknowledgement */
  const scopeOf = ({ id, covers_silence }) => {
    const covered = incidents.filter((one) => one.acknowledgement?.id === id);
    const names = covered.map((one) => [one.device && (placeOf(one) ?? one.device), one.code].filter(Boolean).join(", "));
    if (covers_silence) names.push("The node's silence");
    return names.length > 0 ? names.map((name) => h("div", {}, name)) : "Nothing now";
  };
  return tableCard("Acknowledged", acknowledgements, {
    Covers: scopeOf,
    By: (one) => one.by,
    Since: (one) => moment(one.made_at),
    Until: ({ until }) => (until ? moment(until) : "it is over"),
    Details: (one) => one.note,
    Action: withdrawButton,
  });
}

/** @type {Columns<Fault>} */
const FAULT_COLUMNS = {
  State: ({ active, severity }) => (active ? badge(severity) : badge("info", `${severity}, over`)),
  When: ({ time }) => time && moment(time),
  GPU: ({ slot, pci_address, serial }) => [placeOf({ slot, address: pci_address }), below(serial)],
  Details: ({ kind, code, message, detail }) => [
    code != null && `${CODE_NAMES[kind] ?? kind} ${code}: `,
    prose(message),
    below(detail),
  ],
  Blame: (fault) => fault.blame,
  Job: ({ process }) =>
    process && [
      process.job ? link(`${JOB_NAMES[process.scheduler ?? ""] ?? ""}${process.job}`, ["faults"], { job: literal(process.job) }) : `Process ${process.pid}`,
      below([process.user, process.name].filter(Boolean).join(", ")),
    ],
  Times: ({ occurrences }) => occurrences && number(occurrences),
  Remedy: ({ active, action }) => (active ? action : null),
};

/** @param {Inventory} inventory */
export function faultsCard({ faults = [] }) {
  const serious = faults.filter((fault) => fault.severity !== "info");
  const notices = faults.filter((fault) => fault.severity === "info");
  const rows = [...serious, ...notices.slice(0, MOST_NOTICES)].map((fault, id) => ({ ...fault, id }));
  const more = rows.length < faults.length && h("span.quiet", {}, `${rows.length} of ${faults.length}`);
  return tableCard("Faults", rows, FAULT_COLUMNS, more);
}
