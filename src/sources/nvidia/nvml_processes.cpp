#include "sources/nvidia/nvml_processes.h"

#include <algorithm>

namespace gpuinv {
namespace {

GpuUse use_in(const nvml::ProcessInfo& info, const Device& device) {
  // The memory is all ones where it is not known.
  GpuUse use{{.pid = not_negative<int>(std::optional(info.pid)).value_or(0)},
             not_negative<Bytes>(std::optional(info.memory))};
  for (const Partition& part : device.partitions) {
    if (part.mig && part.mig->gpu_instance == std::int64_t{info.gpu_instance} &&
        part.mig->compute_instance == std::int64_t{info.compute_instance}) {
      use.partition = part.id;
    }
  }
  return use;
}

}  // namespace

std::optional<std::vector<GpuUse>> read_nvml_processes(NvmlDevice& gpu, const Device& device) {
  constexpr unsigned kMostProcesses = 1024;
  std::vector<nvml::ProcessInfo> infos(kMostProcesses);
  std::vector<GpuUse> uses;
  for (const auto& versions : nvml::kProcessQueries) {
    unsigned count = kMostProcesses;
    const bool has_answered =
        gpu.ask(versions[0], &count, infos.data()) ||
        (gpu.last_code() == Library::kNoSuchFunction && gpu.ask(versions[1], &count, infos.data()));
    if (!has_answered && &versions == nvml::kProcessQueries)
      return std::nullopt;  // The others are optional.
    for (const nvml::ProcessInfo& info :
         std::span(infos).first(has_answered ? std::min(count, kMostProcesses) : 0)) {
      const GpuUse use = use_in(info, device);
      const auto is_it = [&](const GpuUse& other) {
        return other.process.pid == use.process.pid && other.partition == use.partition;
      };
      if (std::ranges::none_of(uses, is_it)) uses.push_back(use);
    }
  }
  return uses;
}

}  // namespace gpuinv
