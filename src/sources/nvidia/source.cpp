#include "sources/nvidia/source.h"

#include "base/find.h"
#include "inventory/queries.h"
#include "scan/asker.h"
#include "sources/nvidia/cuda_abi.h"
#include "sources/nvidia/nvml_abi.h"
#include "sources/pci/source.h"

namespace gpuinv {
namespace {

// Starting either library wakes all of NVIDIA's GPUs.
template <const ProbeName& name>
std::vector<Request> unless_spared(const Capture& so_far) {
  return {{name, why_spare(so_far, vendor_with_driver("nvidia"))}};
}

// If no GPU sleeps, the libraries can wake none, so the probe need not wait for the pci probe.
bool are_all_awake(const Path& sysroot) {
  const Path driver = sysroot / "sys/bus/pci/drivers/nvidia";
  auto gpus = list_folder(driver);
  std::erase_if(gpus, [](const std::string& name) { return !parse_pci_address(name); });
  return !gpus.empty() && std::ranges::all_of(gpus, [&](const std::string& gpu) {
    return read_text(driver / gpu / "power/runtime_status") == "active";
  });
}

// Before driver 570, a GPU in MIG mode hides the whole ones from CUDA unless they are named.
std::vector<Request> ask_for_gpus_behind_mig(const Capture& so_far) {
  const auto* nvml = so_far.report<NvmlReport>();
  if (nvml == nullptr || std::ranges::none_of(nvml->gpus, has_mig_enabled, &NvmlGpu::device))
    return {};
  const Answer& cuda = *so_far.answer(kCudaProbe);
  if (cuda.probe.status != ProbeStatus::ok && cuda.probe.status != ProbeStatus::failed) return {};
  std::vector<std::string> unseen;
  for (const NvmlGpu& gpu : nvml->gpus) {
    const OptionalText& uuid = gpu.device.uuid;
    if (!uuid || gpu.fault || has_mig_enabled(gpu.device)) continue;
    if (find_by(cuda.as<CudaReport>().gpus, &CudaGpu::uuid, uuid) == nullptr)
      unseen.push_back(*uuid);
  }
  if (unseen.empty()) return {};
  return {{.name = kCudaByUuidProbe, .variables = {"CUDA_VISIBLE_DEVICES=" + join(unseen, ",")}}};
}

void carry_over_audit(const std::any& full, std::any& routine) {
  for (NvmlGpu& gpu : std::any_cast<NvmlReport&>(routine).gpus) {
    for (const NvmlGpu& earlier : std::any_cast<const NvmlReport&>(full).gpus) {
      if (earlier.device.uuid == gpu.device.uuid && earlier.device.nvidia && gpu.device.nvidia)
        fill(gpu.device.nvidia->inforom_valid, earlier.device.nvidia->inforom_valid);
    }
  }
}

}  // namespace

Source nvml_source() {
  return {.name = kNvmlProbe,
          .serves = need::kIdentity | need::kHealth | need::kProcesses,
          .opens_driver = true,
          .starting_calls = {nvml::kInit.name, nvml::kHandleByIndex.name},
          .stages = {{{kPciProbe}, unless_spared<kNvmlProbe>}},
          .can_start_at_once = are_all_awake,
          .ask = asked_by(probe_nvml),
          .merge = merge_nvml,
          .rules = {&kRecoveryRule, &kFabricRule, &kNvLinkRule, &kModesRule},
          .circumstances = steady_part_of<NvmlReport>,
          .carry_over = carry_over_audit};
}

Source cuda_source() {
  return {.name = kCudaProbe,
          .serves = need::kRuntime,
          .opens_driver = true,
          .starting_calls = {cuda::kInit.name},
          .stages = {{{kPciProbe}, unless_spared<kCudaProbe>},
                     {{kNvmlProbe, kCudaProbe}, ask_for_gpus_behind_mig}},
          .can_start_at_once = are_all_awake,
          .ask = asked_by(probe_cuda),
          .merge = merge_cuda,
          .rules = {&kCudaRule}};
}

}  // namespace gpuinv
