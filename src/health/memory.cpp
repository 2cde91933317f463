#include "base/text.h"
#include "health/common_rules.h"
#include "inventory/vendors.h"

namespace gpuinv {
namespace {

constexpr FindingKind kUncorrectedErrors{
    "uncorrected_errors", Severity::critical, Effect::degrades,
    "Drain the node, reset the GPU and test its memory. A reboot clears the count, not the fault."};

void check_memory(const Inventory& inventory, Findings& findings) {
  for (const Device& device : inventory.devices) {
    if (const auto errors = device.readings.uncorrected_errors; errors > 0) {
      const auto noun = fmt::format("uncorrected {} error", vendor_of(device).error_counts);
      findings.add(kUncorrectedErrors, &device, count_of(*errors, noun) + " since boot");
    }
  }
}

}  // namespace

const HealthRule kMemoryRule{check_memory, {&kUncorrectedErrors}};

}  // namespace gpuinv
