#include "collector/fleet/history.h"

#include <fmt/core.h>

#include <set>

#include "base/find.h"
#include "base/text.h"
#include "inventory/diff.h"
#include "inventory/queries.h"

namespace gpuinv::collector {
namespace {

Device recall_device(const Device& before, Device device) {
  if (is_another_card(before, device)) return device;
  if (!device.uuid && before.uuid) device.id = before.id;
  for (const auto field : {&Device::uuid, &Device::serial, &Device::vbios, &Device::name}) {
    fill(device.*field, before.*field);
  }
  fill(device.ecc.enabled, before.ecc.enabled);
  fill(device.memory_bytes, before.memory_bytes);
  if (before.presence == Presence::answering &&
      device.presence.value_or(*before.presence) != Presence::answering) {
    device.presence = before.presence;  // So that the next answer is compared with this one.
    device.name = before.name;
    device.memory_bytes = before.memory_bytes;
    device.partitions = before.partitions;
    device.nvidia = before.nvidia;
  }
  return device;
}

void recall_devices(const Inventory& before, const Inventory& latest, Inventory& known) {
  std::set<OptionalText> removed;
  for (const Change& change : diff(before, latest)) {
    if (change.kind == ChangeKind::device_removed) removed.insert(change.device);
  }
  for (const auto& [was, is] : pair_devices(before, latest)) {
    if (was != nullptr && is != nullptr) {
      known.devices[is - latest.devices.data()] = recall_device(*was, *is);
    } else if (was != nullptr && !removed.contains(was->id) &&
               known.devices.size() < kMostDevices) {
      known.devices.emplace_back(*was).state = State::unknown;
    }
  }
}

void recall_findings(const Inventory& before, const Inventory& latest, Inventory& known) {
  std::map<OptionalText, std::string> known_ids;
  for (std::size_t index = 0; index < latest.devices.size(); ++index) {
    known_ids[latest.devices[index].id] = known.devices[index].id;
  }
  for (Finding& finding : known.findings) {
    if (known_ids.contains(finding.device)) finding.device = known_ids[finding.device];
  }
  // What was wrong with a device has not been cleared by nobody looking.
  std::set<OptionalText> unseen;
  for (const Device& device : known.devices) {
    if (device.state == State::unknown) unseen.insert(device.id);
  }
  for (const Finding& finding : before.findings) {
    if (unseen.contains(finding.device)) known.findings.push_back(finding);
  }
}

Inventory recall(const Inventory& before, const Inventory& latest) {
  Inventory known = latest;
  fill(known.software.nvidia_driver, before.software.nvidia_driver);
  fill(known.software.amdgpu_driver, before.software.amdgpu_driver);
  recall_devices(before, latest, known);
  recall_findings(before, latest, known);
  for (const Probe& earlier : before.probes) {
    if (earlier.status != ProbeStatus::ok) continue;
    Probe* probe = find_by(known.probes, &Probe::name, earlier.name);
    if (probe != nullptr && probe->status != ProbeStatus::absent) *probe = earlier;
  }
  return known;
}

using FindingKey = std::pair<FindingCode, OptionalText>;

std::set<FindingKey> drop_repeated(std::vector<Finding>& findings) {
  std::set<FindingKey> keys;
  std::erase_if(findings, [&](const Finding& finding) {
    return !keys.emplace(finding.code, finding.device).second;
  });
  return keys;
}

void compare_findings(std::vector<Finding> before, Step& step) {
  const auto had = drop_repeated(before);
  const auto has = drop_repeated(step.known.findings);
  const auto event = [](const Finding& finding, FleetChange kind, OptionalText Event::*side) {
    Event made{.kind = std::string(name_of(kind)),
               .device = finding.device,
               .severity = std::string(name_of(finding.severity)),
               .message = finding.message};
    made.*side = finding.code.text;
    return made;
  };
  for (const Finding& finding : before) {
    if (has.contains({finding.code, finding.device})) continue;
    step.events.push_back(event(finding, FleetChange::finding_cleared, &Event::before));
  }
  for (const Finding& finding : step.known.findings) {
    if (had.contains({finding.code, finding.device})) continue;
    step.events.push_back(event(finding, FleetChange::finding_raised, &Event::after));
  }
}

// It is read and written at every report, and the diff needs none of this.
void drop_details(Inventory& known) {
  known.node = {};
  known.opencl_platforms.clear();
  known.other_pci_devices.clear();
  for (Probe& probe : known.probes) probe = {.name = probe.name, .status = probe.status};
  for (Finding& finding : known.findings) finding.advice.reset();
  for (Device& device : known.devices) {
    device.links.clear();
    device.opencl.resize(std::min<std::size_t>(device.opencl.size(), 1));
    for (OpenClView& view : device.opencl) view.properties.clear();
  }
}

}  // namespace

Step follow(const std::optional<Inventory>& known, const Inventory& latest) {
  Step step{known ? recall(*known, latest) : latest};
  if (known) {
    for (const Change& change : diff(*known, step.known)) {
      step.events.push_back({.kind = std::string(name_of(change.kind)),
                             .device = change.device,
                             .before = change.before,
                             .after = change.after,
                             .message = change.message});
    }
  } else {
    step.events.push_back(
        {.kind = std::string(name_of(FleetChange::node_first_seen)),
         .message = "first report, with " + count_of(latest.devices.size(), "device")});
  }
  compare_findings(known ? known->findings : std::vector<Finding>(), step);
  drop_details(step.known);
  return step;
}

}  // namespace gpuinv::collector
