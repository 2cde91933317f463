// The one place that knows what older releases left out of an inventory. No rule has to.

#include "base/find.h"
#include "inventory/document.h"
#include "inventory/queries.h"

namespace gpuinv {
namespace {

// Version 1.0 does not record what a finding does to its device.
Effect effect_in_version_1_0(const Finding& finding) {
  constexpr std::pair<std::string_view, Effect> kEffects[] = {
      {"device_lost", Effect::fails},       {"device_not_responding", Effect::fails},
      {"device_unclaimed", Effect::fails},  {"device_unlisted", Effect::fails},
      {"row_remap_failed", Effect::fails},  {"uncorrected_errors", Effect::withholds},
      {"other_driver", Effect::sets_aside}, {"mig_without_instances", Effect::sets_aside}};
  if (!finding.device) return Effect::none;
  for (const auto& [code, effect] : kEffects) {
    if (finding.code.text == code) return effect;
  }
  return finding.severity == Severity::info ? Effect::none : Effect::degrades;
}

// The code of the finding for which version 1.0 made a device unavailable.
std::string why_unavailable_in_version_1_0(const Device& device) {
  using enum Presence;
  if (device.presence == other_driver) return "other_driver";
  constexpr Presence kFailed[] = {lost, not_responding, unclaimed, unlisted};
  if (contains(kFailed, device.presence)) return "device_" + std::string(name_of(*device.presence));
  const bool is_only_empty = has_mig_enabled(device) && device.partitions.empty() &&
                             device.nvidia->memory_repair.row_remap_failed != true;
  return is_only_empty ? "mig_without_instances" : "row_remap_failed";
}

// Version 1.0 dropped the findings that the site ignored, even one that explains a device's state.
void restore_ignored_finding(Inventory& inventory, const Device& device) {
  Finding finding{.code = *device.state_reason,
                  .severity = device.set_aside == true ? Severity::info : Severity::critical,
                  .device = device.id,
                  .message = device.presence_detail.value_or("it is unavailable")};
  const auto is_it = [&](const Finding& other) {
    return other.device == finding.device && other.code == finding.code;
  };
  if (std::ranges::any_of(inventory.findings, is_it)) return;
  finding.effect = effect_in_version_1_0(finding);
  inventory.ignored_findings.push_back(std::move(finding));
}

void upgrade_device_of_version_1_0(Inventory& inventory, Device& device) {
  device.set_aside = false;
  if (device.state == State::unavailable) {
    const std::string code = why_unavailable_in_version_1_0(device);
    device.state_reason = FindingCode{code};
    device.set_aside = code == "other_driver" || code == "mig_without_instances";
    restore_ignored_finding(inventory, device);
    return;
  }
  for (Finding& finding : inventory.findings) {
    if (finding.device != device.id) continue;
    // OpenCL computes through some other drivers, and then the device was left usable.
    if (finding.effect == Effect::sets_aside) finding.effect = Effect::none;
    if (finding.effect != Effect::withholds) continue;
    device.state = State::unavailable;
    device.state_reason = finding.code;
  }
}

}  // namespace

void upgrade(Inventory& inventory) {
  if (inventory.schema_version != "1.0") return;
  for (Finding& finding : inventory.findings) fill(finding.effect, effect_in_version_1_0(finding));
  for (Device& device : inventory.devices) {
    if (!device.set_aside) upgrade_device_of_version_1_0(inventory, device);
  }
}

}  // namespace gpuinv
