#include "health/rule.h"
#include "sources/nvidia/source.h"

namespace gpuinv {
namespace {

constexpr std::string_view kResetWhenIdle = "Reset the GPU or reboot when no job runs.";
constexpr FindingKind kRemapFailed{
    "row_remap_failed", Severity::critical, Effect::fails,
    "The memory cannot be repaired. Run NVIDIA's field diagnostic and replace the card."};
constexpr FindingKind kRemapPending{"row_remap_pending", Severity::warning, Effect::degrades,
                                    kResetWhenIdle};
constexpr FindingKind kRetirementPending{"page_retirement_pending", Severity::warning,
                                         Effect::degrades, kResetWhenIdle};

struct RepairFlag {
  std::optional<bool> MemoryRepair::*is_set;
  const FindingKind* kind;
  const char* message;
};

constexpr RepairFlag kRepairFlags[] = {
    {&MemoryRepair::row_remap_failed, &kRemapFailed,
     "a faulty row of its memory could not be remapped"},
    {&MemoryRepair::row_remap_pending, &kRemapPending,
     "a faulty row of its memory waits to be remapped"},
    {&MemoryRepair::page_retirement_pending, &kRetirementPending,
     "a faulty page of its memory waits to be retired"},
};

void check_memory_repair(const Inventory& inventory, Findings& findings) {
  for (const Device& device : inventory.devices) {
    if (!device.nvidia) continue;
    for (const RepairFlag& flag : kRepairFlags) {
      if (device.nvidia->memory_repair.*flag.is_set == true)
        findings.add(*flag.kind, &device, flag.message);
    }
  }
}

}  // namespace

const HealthRule kMemoryRepairRule{check_memory_repair,
                                   {&kRemapFailed, &kRemapPending, &kRetirementPending}};

}  // namespace gpuinv
