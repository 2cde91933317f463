#include "health/health.h"

#include "base/find.h"
#include "health/rules.h"
#include "inventory/finding_kinds.h"

namespace gpuinv {
namespace {

constexpr std::array kRules{check_presence, check_drivers, check_cuda,  check_opencl,
                            check_memory,   check_modes,   check_links, check_siblings};

State state_of(const Device& device, const std::vector<Finding>& findings) {
  using enum Presence;
  const Presence presence = device.presence.value_or(answering);
  if (presence == asleep || presence == hidden || presence == unanswered) return State::unknown;
  if (presence != answering && presence != bus_only) return State::unavailable;
  if (device.nvidia && device.nvidia->memory_repair.row_remap_failed == true)
    return State::unavailable;
  if (has_mig_enabled(device) && find_by(device.partitions, &Partition::kind, "mig") == nullptr) {
    return State::unavailable;
  }
  const bool troubled = std::ranges::any_of(findings, [&](const Finding& finding) {
    return finding.device == device.id && finding.severity != Severity::info;
  });
  return troubled ? State::degraded : State::ok;
}

}  // namespace

Finding& Findings::add(std::string_view code, const Device* device, std::string message) {
  const auto kinds = finding_kinds();
  const FindingKind* kind = find_by(kinds, &FindingKind::code, code);
  if (kind == nullptr) throw std::logic_error("unknown finding code " + std::string(code));
  return list.emplace_back(Finding{std::string(code), kind->severity,
                                   device != nullptr ? OptionalText(device->id) : std::nullopt,
                                   std::move(message), OptionalText(kind->advice)});
}

std::vector<Finding> findings_under(const Inventory& inventory, const Policy& policy) {
  Findings findings{inventory.findings};
  std::erase_if(findings.list, [&](const Finding& finding) {
    return (finding.code == "too_few_gpus" && policy.expect_gpus) ||
           (finding.code == "device_missing" && policy.expected);
  });
  check_expectations(inventory, policy, findings);
  std::erase_if(findings.list,
                [&](const Finding& finding) { return contains(policy.ignore, finding.code); });
  std::ranges::stable_sort(findings.list, {}, [kinds = finding_kinds()](const Finding& finding) {
    return std::pair(-static_cast<int>(finding.severity),
                     std::ranges::find(kinds, finding.code, &FindingKind::code) - kinds.begin());
  });
  return findings.list;
}

void assess(Inventory& inventory, const Policy& policy) {
  Findings findings;
  for (const auto rule : kRules) rule(inventory, findings);
  inventory.findings = std::move(findings.list);
  inventory.findings = findings_under(inventory, policy);
  for (Device& device : inventory.devices) device.state = state_of(device, inventory.findings);
}

}  // namespace gpuinv
