#include <algorithm>

#include "base/text.h"
#include "health/adapters.h"
#include "sources/kernel_log/message.h"
#include "sources/node_memory/source.h"

namespace gpuinv {
namespace {

// Their advice is that of the fault.
constexpr FindingKind kRecurringFault{
    "recurring_fault", Severity::critical, Effect::withholds, {}, Basis::inferred};
constexpr FindingKind kGpuFault{
    "gpu_fault", Severity::critical, Effect::withholds, {}, Basis::stated};
constexpr FindingKind kGpuWarning{"gpu_warning", Severity::warning, Effect::degrades, {}};
constexpr FindingKind kAdapterFault{"adapter_fault", Severity::warning, Effect::none, {}};

const FindingKind* kind_of_finding_for(const Fault& fault, const Inventory& inventory) {
  if (fault.severity == Severity::warning) return &kGpuWarning;
  if (fault.kind == FaultKind::test) return &kTestFailed;
  const Device* device = device_struck_by(fault, inventory);
  // Integrated graphics get no jobs on a node that has cards, and often lack their firmware there.
  if (device != nullptr && is_integrated_beside_cards(inventory, *device)) return &kGpuWarning;
  return fault.recurring == true ? &kRecurringFault : &kGpuFault;
}

// One failure logs several codes. The cause is taken to be the hardware's, then the one that takes
// most to mend, then the test that takes longest to repeat, then the oldest.
const Fault& cause_among(const std::vector<const Fault*>& newest_first) {
  return **std::ranges::max_element(
      newest_first.rbegin(), newest_first.rend(), {}, [](const Fault* fault) {
        return std::tuple(fault->blame == Blame::hardware, fault->action, burn_in_of(*fault));
      });
}

// Whether the driver itself says that the GPU cannot work. A fault of an earlier boot stands only
// because we count it as recurring.
bool is_stated(const Fault& fault, const Node& node) {
  const bool is_current = fault.kind == FaultKind::test || fault.boot_id == node.boot_id;
  return !fault.default_severity && (is_current || fault.recurring != true);
}

void add_finding_for(const std::vector<const Fault*>& faults, const Inventory& inventory,
                     Findings& findings) {
  Fault cause = cause_among(faults);
  const Device* device = device_struck_by(cause, inventory);
  std::string message = describe(cause);
  if (cause.kind == FaultKind::test && cause.detail) message += ": " + *cause.detail;
  if (device == nullptr && cause.pci_address) message += ", at " + to_string(*cause.pci_address);
  if (cause.recurring == true) message += ", at least 3 times within 30 days";
  if (faults.size() > 1)
    message += fmt::format(" (and {})", count_of(faults.size() - 1, "other fault"));
  for (const Fault* fault : faults) cause.action = std::max(cause.action, fault->action);
  Finding& finding =
      findings.add(*kind_of_finding_for(cause, inventory), device, std::move(message));
  if (device == nullptr) finding.device = cause.device;  // The card has gone since.
  finding.advice = advice_on(cause) + " `gpuinv faults` tells more.";
  if (finding.basis) {
    const auto states = [&](const Fault* fault) { return is_stated(*fault, inventory.node); };
    finding.basis = std::ranges::any_of(faults, states) ? Basis::stated : Basis::inferred;
  }
  // What looks like a fault of the firmware also comes from a failing card.
  if (cause.blame == Blame::hardware) finding.blame = cause.blame;
}

// An inactive link and the log's message about links are each a warning. Together they mean that
// the driver has given up on the links.
void check_untrained_links(const Inventory& inventory, Findings& findings) {
  const auto has_given_up = [](const Fault& fault) {
    return fault.active && fault.message == kLinksNotUp.text;
  };
  if (std::ranges::none_of(inventory.faults, has_given_up)) return;
  for (const Finding& down : std::vector(findings.list)) {
    if (down.code.text != "nvlink_down" || down.severity != Severity::warning) continue;
    Finding& finding = findings.add(kGpuFault, find_device(inventory, down.device.value_or("")),
                                    fmt::format("{}, and {}", kLinksNotUp.text, down.message));
    finding.advice =
        "Reset all GPUs, or reboot the node. Run `gpuinv pause` before a reset. `gpuinv faults` "
        "tells more.";
    finding.basis = Basis::inferred;
  }
}

// The fault of a network card that is no RDMA adapter is only listed.
void add_adapter_finding(const Fault& fault, const Inventory& inventory, Findings& findings) {
  for (const Adapter& adapter : all_adapters(inventory)) {
    if (adapter.pci && adapter.pci->address == fault.pci_address) {
      add_on_adapter(findings, kAdapterFault, adapter, describe(fault)).advice =
          advice_on(fault) + " `gpuinv faults` tells more.";
    }
  }
}

void check_faults(const Inventory& inventory, Findings& findings) {
  std::map<std::pair<std::optional<PciAddress>, std::string_view>, std::vector<const Fault*>>
      groups;
  for (const Fault& fault : inventory.faults) {
    if (!fault.active || fault.severity == Severity::info) continue;
    if (fault.component) {
      add_adapter_finding(fault, inventory, findings);
      continue;
    }
    const Device* device = device_struck_by(fault, inventory);
    const auto place = device != nullptr && device->pci ? device->pci->address : fault.pci_address;
    groups[{place, kind_of_finding_for(fault, inventory)->code}].push_back(&fault);
  }
  for (const auto& group : groups) add_finding_for(group.second, inventory, findings);
  check_untrained_links(inventory, findings);
}

}  // namespace

const HealthRule kFaultsRule{
    check_faults, {&kRecurringFault, &kGpuFault, &kTestFailed, &kGpuWarning, &kAdapterFault}};

}  // namespace gpuinv
