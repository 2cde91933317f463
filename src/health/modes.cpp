#include "base/find.h"
#include "health/rules.h"

namespace gpuinv {

void check_modes(const Inventory& inventory, Findings& findings) {
  for (const Device* gpu : answering_gpus(inventory, "nvidia")) {
    if (!gpu->nvidia) continue;
    const auto check_pending = [&](const Mode& mode, const char* code, const char* name) {
      if (!mode.enabled || !mode.enabled_after_reset || mode.enabled == mode.enabled_after_reset)
        return;
      findings.add(
          code, gpu,
          fmt::format("{} turns {} at the next reset", name, *mode.enabled ? "off" : "on"));
    };
    check_pending(gpu->ecc, "ecc_change_pending", "ECC");
    check_pending(gpu->nvidia->mig, "mig_change_pending", "MIG");
    if (has_mig_enabled(*gpu) && find_by(gpu->partitions, &Partition::kind, "mig") == nullptr) {
      findings.add("mig_without_instances", gpu, "MIG is on, but there is no instance to run on");
    }
    if (gpu->nvidia->persistence_mode == false)
      findings.add("persistence_off", gpu, "persistence mode is off");
  }
}

}  // namespace gpuinv
