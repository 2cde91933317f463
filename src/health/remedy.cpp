#include "health/remedy.h"

#include <algorithm>

#include "inventory/queries.h"

namespace gpuinv {
namespace {

// Every other critical finding asks for a reboot.
constexpr std::pair<std::string_view, Remedy> kRemedies[] = {
    {"adapter_port_down", Remedy::none},
    {"fabric_unhealthy", Remedy::none},
    {"reset_required", Remedy::reset},
    {"uncorrected_errors", Remedy::reset},
    {"not_idle", Remedy::reset},
    {"recurring_fault", Remedy::replace},
    {"test_failed", Remedy::replace},
    {"row_remap_failed", Remedy::replace},
    {"memory_unrepairable", Remedy::replace},
    {"sram_threshold_exceeded", Remedy::replace},
    {"page_retirement_failed", Remedy::replace},
    {"bad_page_limit", Remedy::replace},
};

// Each fault of the kernel log names its own remedy. One that recurs is another finding.
Remedy remedy_for_logged_faults(const Finding& finding, const Inventory& inventory) {
  Remedy most = Remedy::reset;
  for (const Fault& fault : inventory.faults) {
    const Device* device = device_struck_by(fault, inventory);
    const bool is_its_own = finding.device == (device != nullptr ? device->id : fault.device);
    if (is_its_own && fault.active && fault.severity == Severity::critical &&
        fault.recurring != true && fault.action != Remedy::unrecognised) {
      most = std::max(most, fault.action);
    }
  }
  return most;
}

}  // namespace

Remedy remedy_for(const Finding& finding, const Inventory& inventory) {
  if (finding.severity != Severity::critical || finding.blame == Blame::software) {
    return Remedy::none;
  }
  if (finding.code.text == "gpu_fault") return remedy_for_logged_faults(finding, inventory);
  for (const auto& [code, remedy] : kRemedies) {
    if (finding.code.text == code) return remedy;
  }
  return Remedy::reboot;
}

Remedy remedy_for(const Inventory& inventory) {
  Remedy most = Remedy::none;
  for (const Finding& finding : inventory.findings) {
    most = std::max(most, remedy_for(finding, inventory));
  }
  return most;
}

}  // namespace gpuinv
