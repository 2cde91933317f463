#include "agent/frugal_scanner.h"

#include "sources/opencl/icds.h"

namespace gpuinv {
namespace {

std::string modes_of(const Device& device) {
  std::string text = fmt::format("{} {} {} {}", device.uuid.value_or(""), device.vbios.value_or(""),
                                 device.ecc.enabled == true, device.memory_bytes.value_or(0));
  if (device.pci) text += to_string(device.pci->address) + device.pci->driver.value_or("");
  if (device.nvidia) {
    text +=
        fmt::format("{} {} {}", device.nvidia->compute_mode.value_or(""),
                    device.nvidia->mig.enabled == true, device.nvidia->fabric_state.value_or(""));
  }
  if (device.amd) {
    text += device.amd->compute_partition.value_or("") + device.amd->memory_partition.value_or("");
  }
  for (const Partition& partition : device.partitions) text += partition.id;
  return text + '\n';
}

// The drivers, devices, modes and ICDs, as a text that differs when one of them does.
std::string circumstances_of(const Capture& capture) {
  std::string text;
  if (capture.pci) {
    const PciReport& bus = capture.pci->report;
    text += bus.nvidia_driver.value_or("") + bus.amdgpu_driver.value_or("");
    for (const PciFunction& function : bus.functions) {
      text += fmt::format("{} {} {} {}", function.asleep, function.responding != false,
                          name_of(function.access), modes_of(function.device));
    }
  }
  if (capture.nvml) {
    const NvmlReport& nvml = capture.nvml->report;
    text += fmt::format("{} {} {}\n", name_of(capture.nvml->probe.status),
                        nvml.driver_version.value_or(""), nvml.cuda_version.value_or(""));
    for (const NvmlGpu& gpu : nvml.gpus) {
      text += fmt::format("{} {}", gpu.fault ? gpu.fault->code : 0, modes_of(gpu.device));
    }
  }
  if (capture.kfd) {
    for (const KfdNode& gpu : capture.kfd->report.gpus) {
      text += fmt::format("{} {}\n", gpu.id, gpu.denied);
    }
  }
  for (const Icd& icd : registered_icds()) text += fmt::format("{} {}\n", icd.file, icd.library);
  return text;
}

std::vector<Probe*> compute_probes(Capture& capture) {
  std::vector<Probe*> probes;
  if (capture.cuda) probes.push_back(&capture.cuda->probe);
  if (capture.cuda_by_uuid) probes.push_back(&capture.cuda_by_uuid->probe);
  for (auto& answer : capture.opencl) probes.push_back(&answer.probe);
  return probes;
}

bool is_settled(const Probe* probe) {
  return probe->status == ProbeStatus::ok || probe->status == ProbeStatus::absent;
}

}  // namespace

Capture FrugalScanner::scan(const Config& config) {
  if (config.agent.sysfs_only) {
    return ask(config, {.management = false, .cuda = false, .opencl = false});
  }
  const auto started = Steady::now();
  if (kept_ && started - kept_->time < config.agent.full_scan_interval) {
    Capture capture = ask(config, kWithoutComputeApis);
    if (circumstances_of(capture) == kept_->circumstances) {
      capture.cuda = kept_->capture.cuda;
      capture.cuda_by_uuid = kept_->capture.cuda_by_uuid;
      capture.opencl = kept_->capture.opencl;
      const auto age = std::chrono::ceil<std::chrono::seconds>(Steady::now() - kept_->time);
      for (Probe* probe : compute_probes(capture)) probe->age_seconds = age.count();
      return capture;
    }
    if (is_readable(cancel_)) return capture;
  }
  forget();
  Capture capture = ask(config, kAllSources);
  if (std::ranges::all_of(compute_probes(capture), is_settled)) {
    kept_ = Kept{capture, circumstances_of(capture), started};
  }
  return capture;
}

Capture FrugalScanner::ask(const Config& config, Sources sources) {
  return scanner_.scan({.sources = sources,
                        .timeout = config.timeout,
                        .sysroot = sysroot_,
                        .wake = config.wake,
                        .run_dir = config.agent.run_dir,
                        .cancel_descriptor = cancel_});
}

}  // namespace gpuinv
