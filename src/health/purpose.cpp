#include <algorithm>

#include "health/common_rules.h"
#include "health/policy.h"
#include "inventory/device_choice.h"
#include "inventory/vendors.h"

namespace gpuinv {
namespace {

constexpr FindingKind kNotForJobs{"not_for_jobs", Severity::info, Effect::sets_aside,
                                  "Nothing needs doing. It is neither judged nor offered."};
constexpr FindingKind kExcluded{"device_excluded", Severity::info, Effect::sets_aside,
                                "To use it again, take it off that list."};

bool lacks_a_compute_driver(const Device& device) {
  return device.presence == Presence::unclaimed || device.presence == Presence::unlisted;
}

// A driver that takes a card and then does not list it has failed, unless it leaves out old ones.
bool is_left_behind(const Device& device) {
  const Vendor& vendor = vendor_of(device);
  const bool may_be_omitted = vendor.manager && vendor.manager->omits_old_cards;
  return is_among(vendor.legacy_ids, device) && is_display_class(device) &&
         (may_be_omitted ? lacks_a_compute_driver(device) : device.presence == Presence::unclaimed);
}

bool is_beside_compute_cards(const Inventory& inventory, const Device& device) {
  return std::ranges::any_of(inventory.devices, [&](const Device& other) {
    return other.pci && other.integrated != true && !is_left_behind(other) &&
           other.pci->device_id != device.pci->device_id;
  });
}

bool has_working_twin(const Inventory& inventory, const Device& device) {
  return std::ranges::any_of(inventory.devices, [&](const Device& other) {
    return other.presence == Presence::answering && other.pci &&
           other.pci->device_id == device.pci->device_id;
  });
}

OptionalText why_not_for_jobs(const Inventory& inventory, const Device& device) {
  if (!device.pci) return std::nullopt;
  if (device.integrated == true && lacks_a_compute_driver(device))
    return "it is part of the processor, and no driver computes on it";
  if (!is_beside_compute_cards(inventory, device)) return std::nullopt;
  for (const std::string_view model : vendor_of(device).display_models) {
    if (is_model(device, model)) return "it only drives the screen";
  }
  if (is_left_behind(device) && !has_working_twin(inventory, device))
    return "it is a display card that is too old for the driver";
  return std::nullopt;
}

OptionalText why_excluded(const Device& device, const Policy& policy) {
  for (const std::string& word : policy.exclude) {
    if (is_meant_by(device, word)) return fmt::format("`exclude` names it ({})", word);
  }
  if (is_excluded_by_driver(device)) return "its driver was told to exclude it";
  return std::nullopt;
}

}  // namespace

const HealthRule kPurposeRule{nullptr, {&kNotForJobs, &kExcluded}};

int count_compute_gpus(const Inventory& inventory) {
  return static_cast<int>(std::ranges::count_if(inventory.devices, [&](const Device& device) {
    return device.type == DeviceType::gpu && !why_not_for_jobs(inventory, device);
  }));
}

void set_aside_by_purpose(Inventory& inventory, const Policy& policy) {
  Findings findings{inventory.findings};
  for (Device& device : inventory.devices) {
    const OptionalText excluded = why_excluded(device, policy);
    const OptionalText cause = excluded ? excluded : why_not_for_jobs(inventory, device);
    if (!cause) continue;
    for (auto* list : {&inventory.findings, &inventory.ignored_findings})
      std::erase_if(*list, [&](const Finding& finding) { return finding.device == device.id; });
    device.state_reason = findings.add(excluded ? kExcluded : kNotForJobs, &device, *cause).code;
    device.set_aside = true;
  }
}

bool is_exempt(const Device& device) {
  const std::string reason = device.state_reason.value_or(FindingCode{}).text;
  return reason == kNotForJobs.code || reason == kExcluded.code;
}

}  // namespace gpuinv
