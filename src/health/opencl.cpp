#include <algorithm>

#include "base/text.h"
#include "health/rules.h"

namespace gpuinv {
namespace {

// Null for an ICD that is not a GPU vendor's own.
const char* vendor_of_icd(const Probe& icd) {
  const std::string name = to_lower(icd.name);
  if (name.find("nvidia") != std::string::npos) return "nvidia";
  return name.find("amdocl") != std::string::npos ? "amd" : nullptr;
}

}  // namespace

void check_opencl(const Inventory& inventory, Findings& findings) {
  bool explained = false;
  for (const Probe& icd : inventory.probes) {
    if (!icd.name.starts_with("opencl:") || !has_broken(icd)) continue;
    explained = true;
    const char* vendor = vendor_of_icd(icd);
    const auto gpus = answering_gpus(inventory, vendor != nullptr ? vendor : "");
    if (!gpus.empty() && icd.status != ProbeStatus::failed) {
      add_dead_probe(icd, gpus, findings);
    } else if (!gpus.empty()) {
      for (const Device* gpu : gpus) findings.add("opencl_icd_broken", gpu, describe(icd));
    } else if (vendor == nullptr || icd.status != ProbeStatus::failed) {
      // A vendor's file without its GPUs is only what one image for all nodes leaves behind.
      findings.add("opencl_icd_broken", nullptr, describe(icd));
    }
  }
  // Two ICDs can clash though each works alone. A loader that was merely slow is no fault.
  const Probe* loader = find_probe(inventory, "opencl");
  if (loader == nullptr || !has_broken(*loader) || explained) return;
  const bool asked_alone = std::ranges::any_of(
      inventory.probes, [](const Probe& probe) { return probe.name.starts_with("opencl:"); });
  if (loader->status != ProbeStatus::timeout || !asked_alone) {
    findings.add("opencl_icd_broken", nullptr, describe(*loader));
  }
}

}  // namespace gpuinv
