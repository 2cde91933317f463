#include <algorithm>

#include "base/find.h"
#include "health/common_rules.h"
#include "health/offer.h"
#include "sources/nvidia/cuda_abi.h"
#include "sources/nvidia/source.h"

namespace gpuinv {
namespace {

constexpr FindingKind kCudaUnusable{
    "cuda_unusable", Severity::critical, Effect::withholds,
    "Check that libcuda.so.1 is the driver's own and that the nvidia-uvm module is loaded.",
    Basis::stated};

struct Cause {
  std::string message;
  OptionalText advice;
};

bool waits_for_fabric(const Inventory& inventory) {
  return find_by(inventory.other_pci_devices, &OtherPciDevice::role, "nvswitch") != nullptr ||
         std::ranges::any_of(inventory.devices, [](const Device& device) {
           return device.nvidia && device.nvidia->fabric_state.value_or("completed") != "completed";
         });
}

Cause why_cuda_fails(const Inventory& inventory, const Probe& probe) {
  const std::string seen = probe.detail.value_or("CUDA does not list it");
  const std::string library = probe.library.value_or("libcuda.so.1");
  switch (probe.error_code.value_or(0)) {
    case cuda::kStubLibrary:
      return {fmt::format("{} is a stub for linking, not the driver ({})", library, seen),
              "Take the stubs folder off the library path."};
    case cuda::kCompatibilityNotSupported:
      return {
          fmt::format("{} is a forward-compatibility library, which this GPU does not support ({})",
                      library, seen),
          "Remove the cuda-compat package, or take its folder off the library path."};
    case cuda::kDriverMismatch:
      return {fmt::format("{} does not fit the kernel module, which is {} ({})", library,
                          inventory.software.nvidia_driver.value_or("of an unknown version"), seen),
              "Install the libcuda of the loaded driver, or reboot into the installed one."};
    case cuda::kSystemNotReady:
      if (!waits_for_fabric(inventory)) break;
      return {fmt::format("Fabric Manager has probably not set up the NVSwitches ({})", seen),
              "Start nvidia-fabricmanager, in exactly the driver's version, and read its log."};
    default:
      break;
  }
  return {seen};
}

void check_cuda(const Inventory& inventory, Findings& findings) {
  const Probe* probe = find_probe(inventory, kCudaProbe);
  if (probe == nullptr) return;
  // The GPUs that NVML shows, that have something to compute on, and that CUDA does not show.
  auto unseen = working_gpus(inventory);
  std::erase_if(unseen, [&](const Device* gpu) {
    if (gpu->cuda || gpu->virtualization == "vgpu_host") return true;
    return has_mig_enabled(*gpu) && (units_of(*gpu).empty() || probe->status == ProbeStatus::ok);
  });
  for (const Probe* asked : {probe, find_probe(inventory, kCudaByUuidProbe)}) {
    if (asked == nullptr) continue;
    if (has_died(*asked)) return add_dead_probe(*asked, unseen, findings);
    if (asked->status == ProbeStatus::unfinished || asked->status == ProbeStatus::skipped) return;
  }
  // A container may be given NVML alone.
  if (!probe->library && probe->status == ProbeStatus::absent && inventory.node.container == true)
    return;
  const bool lists_others = std::ranges::any_of(
      inventory.devices, [](const Device& device) { return device.cuda.has_value(); });
  const Cause cause = why_cuda_fails(inventory, *probe);
  for (const Device* gpu : unseen) {
    Finding& finding =
        findings.add(kCudaUnusable, gpu, "NVML works, but CUDA does not: " + cause.message);
    if (cause.advice) finding.advice = cause.advice;
    const bool is_explained = cause.advice || probe->status == ProbeStatus::absent;
    if (is_explained && gpu->nvidia->fabric_state != "failed") finding.blame = Blame::software;
    if (lists_others) {
      finding.advice =
          "Run `gpuinv faults` for the cause, then reset the GPU or reboot. Run `gpuinv pause` "
          "before a reset.";
    } else {
      lay_on_the_node(finding);
    }
  }
}

}  // namespace

const HealthRule kCudaRule{check_cuda, {&kCudaUnusable}};

}  // namespace gpuinv
