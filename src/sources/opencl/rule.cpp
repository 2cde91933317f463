#include "base/text.h"
#include "health/common_rules.h"
#include "inventory/vendors.h"
#include "sources/opencl/source.h"

namespace gpuinv {
namespace {

constexpr FindingKind kIcdBroken{
    "opencl_icd_broken", Severity::warning, Effect::degrades,
    "Repair its package, or remove its file from /etc/OpenCL/vendors."};

// Null for an ICD that does not come with a GPU vendor's driver.
const Vendor* owner_of(const Probe& icd) {
  const std::string name = to_lower(icd.name.text);
  for (const Vendor& vendor : vendors()) {
    if (vendor.manager && name.find(vendor.icd_words.front()) != name.npos) return &vendor;
  }
  return nullptr;
}

bool is_to_blame(const Probe& probe) {
  return has_broken(probe) && probe.status != ProbeStatus::unfinished;
}

void check_icd(const Inventory& inventory, const Probe& icd, Findings& findings) {
  const Vendor* owner = owner_of(icd);
  const auto gpus = answering_gpus(inventory, owner != nullptr ? owner->name : "");
  if (!gpus.empty() && has_died(icd)) return add_dead_probe(icd, gpus, findings);
  for (const Device* gpu : gpus) findings.add(kIcdBroken, gpu, describe(icd));
  // A vendor's ICD on a node without its GPUs is normal where all nodes share one image.
  if (gpus.empty() && (owner == nullptr || has_died(icd)))
    findings.add(kIcdBroken, nullptr, describe(icd));
}

void check_icds(const Inventory& inventory, Findings& findings) {
  bool asked_alone = false;
  bool explained = false;
  for (const Probe& icd : inventory.probes) {
    if (source_of(icd.name) != kOpenClProbe || icd.name == kOpenClProbe) continue;
    asked_alone = true;
    explained |= has_broken(icd);
    if (is_to_blame(icd)) check_icd(inventory, icd, findings);
  }
  // Two ICDs can clash though each works alone. A loader that was merely slow is no fault.
  const Probe* loader = find_probe(inventory, kOpenClProbe);
  if (loader == nullptr || !is_to_blame(*loader) || explained) return;
  if (loader->status != ProbeStatus::timeout || !asked_alone)
    findings.add(kIcdBroken, nullptr, describe(*loader));
}

}  // namespace

const HealthRule kIcdRule{check_icds, {&kIcdBroken}};

}  // namespace gpuinv
