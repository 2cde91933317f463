// What NVIDIA's driver itself says is wrong with a GPU, or with its own installation.

#include "base/text.h"
#include "health/common_rules.h"
#include "health/rule.h"
#include "sources/nvidia/nvml_abi.h"
#include "sources/nvidia/source.h"

namespace gpuinv {
namespace {

constexpr FindingKind kResetRequired{
    "reset_required", Severity::critical, Effect::fails,
    "Stop its jobs and reset it with nvidia-smi -r, or reboot. If it returns, replace the card. "
    "Run `gpuinv pause` before a reset.",
    Basis::stated};
constexpr FindingKind kRebootRequired{"reboot_required", Severity::critical, Effect::fails,
                                      "Drain the node and reboot. If it returns, replace the card.",
                                      Basis::stated};
constexpr FindingKind kRecoveryAdvised{
    "recovery_advised", Severity::warning, Effect::degrades,
    "Let its jobs end, then do what nvidia-smi -q gives as its recovery action."};
constexpr FindingKind kInforomCorrupt{
    "inforom_corrupt", Severity::warning, Effect::degrades,
    "It keeps its list of bad memory there. Reboot; if it stays, ask the vendor to rewrite it."};

constexpr FindingKind kDriverMismatch{
    "driver_mismatch", Severity::critical, Effect::none,
    "Reboot, or reload the nvidia modules, so that they match the installed libraries.",
    Basis::stated};

void check_nvidia_driver(const Inventory& inventory, Findings& findings) {
  const Probe* probe = find_probe(inventory, kNvmlProbe);
  if (probe == nullptr || probe->error_code != nvml::kVersionMismatch) return;
  const Software& software = inventory.software;
  findings
      .add(kDriverMismatch, nullptr,
           fmt::format("NVIDIA's kernel module is {}, but its library is {}",
                       software.nvidia_driver.value_or("of an unknown version"),
                       software.nvml_library.value_or("of another version")))
      .blame = Blame::software;
}

void check_recovery_action(const Device& gpu, Findings& findings) {
  switch (gpu.nvidia->recovery_action.value_or(RecoveryAction::none)) {
    case RecoveryAction::none:
      break;
    case RecoveryAction::reset:
      findings.add(kResetRequired, &gpu, "its driver says that it needs a reset");
      break;
    case RecoveryAction::drain_and_reset:
      findings.add(kResetRequired, &gpu, "its driver asks to drain it, and then for a reset");
      break;
    case RecoveryAction::reboot:
      findings.add(kRebootRequired, &gpu, "its driver says that the node needs a reboot");
      break;
    case RecoveryAction::drain_p2p:
      findings.add(kRecoveryAdvised, &gpu, "its driver asks to stop its traffic with other GPUs");
      break;
    case RecoveryAction::recover_imex:
      findings.add(kRecoveryAdvised, &gpu, "its driver asks to recover the IMEX domain").advice =
          "Restart nvidia-imex on the nodes of its domain. The GPU needs no reset.";
      break;
    case RecoveryAction::unrecognised:
      findings.add(kRecoveryAdvised, &gpu, "its driver asks for an action that is new to gpuinv");
      break;
  }
}

constexpr std::string_view kReplaceIt =
    "The memory cannot be repaired. Run NVIDIA's field diagnostic and replace the card.";
constexpr std::string_view kPlanToReplaceIt = "It still works. Plan to replace the card.";
constexpr FindingKind kRemapFailed{"row_remap_failed", Severity::critical, Effect::fails,
                                   kReplaceIt, Basis::stated};
constexpr FindingKind kUnrepairable{"memory_unrepairable", Severity::critical, Effect::fails,
                                    kReplaceIt, Basis::stated};
constexpr FindingKind kSramThreshold{"sram_threshold_exceeded", Severity::critical, Effect::fails,
                                     kReplaceIt, Basis::stated};
constexpr FindingKind kRemapPending{"row_remap_pending", Severity::warning, Effect::degrades,
                                    kResetWhenIdle};
constexpr FindingKind kRepairPending{"repair_pending", Severity::warning, Effect::degrades,
                                     kResetWhenIdle};
constexpr FindingKind kNoSpareRows{"spare_rows_exhausted", Severity::warning, Effect::degrades,
                                   kPlanToReplaceIt};
constexpr FindingKind kManyRetired{"many_pages_retired", Severity::warning, Effect::degrades,
                                   kPlanToReplaceIt};

struct RepairFlag {
  std::optional<bool> MemoryRepair::*is_set;
  const FindingKind* kind;
  const char* message;
};

constexpr RepairFlag kRepairFlags[] = {
    {&MemoryRepair::row_remap_failed, &kRemapFailed,
     "a faulty row of its memory could not be remapped"},
    {&MemoryRepair::unrepairable, &kUnrepairable, "its memory has a fault that no repair covers"},
    {&MemoryRepair::sram_threshold_exceeded, &kSramThreshold,
     "its SRAM has had more uncorrected errors than NVIDIA allows"},
    {&MemoryRepair::row_remap_pending, &kRemapPending,
     "a faulty row of its memory waits to be remapped"},
    {&MemoryRepair::channel_repair_pending, &kRepairPending,
     "a faulty channel of its memory waits to be replaced"},
    {&MemoryRepair::tpc_repair_pending, &kRepairPending,
     "a faulty pair of its SMs waits to be replaced"},
    {&MemoryRepair::page_retirement_pending, &kRetirementPending,
     "a faulty page of its memory waits to be retired"},
};

void check_memory_repair(const Device& device, Findings& findings) {
  constexpr int kNearlyAllThatFit = 60;  // The InfoROM has room for 64.
  const MemoryRepair& repair = device.nvidia->memory_repair;
  for (const RepairFlag& flag : kRepairFlags) {
    if (repair.*flag.is_set == true) findings.add(*flag.kind, &device, flag.message);
  }
  if (const auto banks = repair.banks_without_spare_row; banks > 0) {
    findings.add(kNoSpareRows, &device,
                 "no spare row is left in " + count_of(*banks, "bank") + " of its memory");
  }
  if (const auto pages = retired_pages(device); pages >= kNearlyAllThatFit)
    findings.add(kManyRetired, &device, count_of(*pages, "page") + " of its memory are retired");
}

void check_recovery(const Inventory& inventory, Findings& findings) {
  check_nvidia_driver(inventory, findings);
  for (const Device& gpu : inventory.devices) {
    if (!gpu.nvidia) continue;
    check_recovery_action(gpu, findings);
    if (gpu.nvidia->inforom_valid == false)
      findings.add(kInforomCorrupt, &gpu, "its InfoROM is corrupt");
    check_memory_repair(gpu, findings);
  }
}

}  // namespace

const HealthRule kRecoveryRule{
    check_recovery,
    {&kDriverMismatch, &kRebootRequired, &kResetRequired, &kRecoveryAdvised, &kInforomCorrupt,
     &kRemapFailed, &kUnrepairable, &kSramThreshold, &kRemapPending, &kRepairPending, &kNoSpareRows,
     &kManyRetired}};

std::vector<const Device*> working_gpus(const Inventory& inventory) {
  auto gpus = answering_gpus(inventory, "nvidia");
  std::erase_if(gpus, [](const Device* gpu) {
    return !gpu->nvidia || gpu->nvidia->recovery_action == RecoveryAction::reset ||
           gpu->nvidia->recovery_action == RecoveryAction::reboot;
  });
  return gpus;
}

}  // namespace gpuinv
