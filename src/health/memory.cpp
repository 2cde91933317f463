#include "base/text.h"
#include "health/common_rules.h"
#include "inventory/vendors.h"

namespace gpuinv {
namespace {

constexpr FindingKind kUncorrectedErrors{
    "uncorrected_errors", Severity::critical, Effect::withholds,
    "Drain the node, reset the GPU and test its memory. A reboot clears the count, not the fault. "
    "Run `gpuinv pause` before a reset.",
    Basis::stated};
constexpr FindingKind kDeferredErrors{
    "deferred_errors", Severity::warning, Effect::degrades,
    "A job that reads that memory fails. Reboot when no job runs, so that its pages are retired."};

void check_memory(const Inventory& inventory, Findings& findings) {
  for (const Device& device : inventory.devices) {
    if (const auto errors = device.readings.uncorrected_errors; errors > 0) {
      const auto noun = fmt::format("uncorrected {} error", vendor_of(device).error_counts);
      findings.add(kUncorrectedErrors, &device, count_of(*errors, noun) + " since boot");
    }
    if (const auto errors = device.readings.deferred_errors; errors > 0) {
      findings.add(kDeferredErrors, &device,
                   count_of(*errors, "deferred error") + " poisoned its memory since boot");
    }
  }
}

}  // namespace

const HealthRule kMemoryRule{check_memory,
                             {&kUncorrectedErrors, &kDeferredErrors, &kRetirementPending}};

}  // namespace gpuinv
