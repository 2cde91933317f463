#include "base/find.h"
#include "scan/sysfs.h"
#include "sources/nvidia/nvml_device.h"

namespace gpuinv {
namespace {

// The name of an instance ends in "MIG PROFILE" from driver 470 on. Before, the profile follows
// from its slices and memory, as nvidia-smi makes it.
OptionalText profile_of(const Partition& instance) {
  constexpr std::string_view kMark = " MIG ";
  if (const auto at = instance.name.value_or("").rfind(kMark); at != std::string::npos) {
    return instance.name->substr(at + kMark.size());
  }
  const MigInstance& mig = *instance.mig;
  if (!mig.gpu_slices || !mig.compute_slices || !instance.memory_bytes) return std::nullopt;
  return fmt::format(
      "{}{}g.{}gb",
      mig.compute_slices == mig.gpu_slices ? "" : fmt::format("{}c.", *mig.compute_slices),
      *mig.gpu_slices, (*instance.memory_bytes - 1) / kGiB + 1);
}

// The capability files are keyed by the GPU's minor number, not by its index.
std::vector<std::string> instance_files(const std::vector<std::string>& minors, const Nvidia& gpu,
                                        const MigInstance& mig) {
  if (!gpu.minor_number || !mig.gpu_instance || !mig.compute_instance) return {};
  const std::string key = fmt::format("gpu{}/gi{}", *gpu.minor_number, *mig.gpu_instance);
  const auto outer = parse_count<int>(value_of(minors, key + "/access", ' '));
  const auto inner = parse_count<int>(
      value_of(minors, fmt::format("{}/ci{}/access", key, *mig.compute_instance), ' '));
  if (!outer || !inner) return {};
  return {fmt::format("/dev/nvidia{}", *gpu.minor_number),
          fmt::format("/dev/nvidia-caps/nvidia-cap{}", *outer),
          fmt::format("/dev/nvidia-caps/nvidia-cap{}", *inner)};
}

Partition read_instance(NvmlDevice instance) {
  Partition partition{.id = instance.text(nvml::kUuid).value_or(""),
                      .kind = PartitionKind::mig,
                      .name = instance.text(nvml::kName)};
  MigInstance& mig = partition.mig.emplace();
  mig.gpu_instance = instance.number(nvml::kGpuInstance);
  mig.compute_instance = instance.number(nvml::kComputeInstance);
  if (const auto memory = instance.get<nvml::Memory>(nvml::kMemory)) {
    partition.memory_bytes = positive<Bytes>(memory->total);
  }
  if (const auto attributes = instance.get<nvml::Attributes>(nvml::kAttributes)) {
    partition.compute_units = positive<int>(attributes->multiprocessors);
    fill(partition.memory_bytes, positive<Bytes>(attributes->memory_mib * kMiB));
    mig.gpu_slices = positive<int>(attributes->gpu_slices);
    mig.compute_slices = positive<int>(attributes->compute_slices);
    mig.copy_engines = not_negative<int>(attributes->copy_engines);
    mig.decoders = not_negative<int>(attributes->decoders);
    mig.encoders = not_negative<int>(attributes->encoders);
    mig.jpeg_engines = not_negative<int>(attributes->jpeg_engines);
    mig.optical_flow_engines = not_negative<int>(attributes->optical_flow_engines);
  }
  partition.profile = profile_of(partition);
  return partition;
}

int mig_slots(NvmlDevice& gpu) {
  return std::min(gpu.number(nvml::kMigSlots).value_or(0), kMostDevices);
}

}  // namespace

bool read_mig_instances(NvmlDevice& gpu, const Path& sysroot, Device& device) {
  const auto minors = read_lines(sysroot / "proc/driver/nvidia-caps/mig-minors");
  const int slots = mig_slots(gpu);
  bool refused = gpu.last_code() == nvml::kNoPermission;
  for (int slot = 0; slot < slots; ++slot) {
    const auto handle = gpu.get<nvml::Handle>(nvml::kMigHandle, slot);
    refused = refused || gpu.last_code() == nvml::kNoPermission;
    if (!handle) continue;  // An empty slot; later ones may be filled.
    Partition partition = read_instance(gpu.child(*handle));
    if (partition.id.empty()) partition.id = fmt::format("mig-{}-{}", *device.nvidia->index, slot);
    partition.device_files = instance_files(minors, *device.nvidia, *partition.mig);
    device.partitions.push_back(std::move(partition));
  }
  return refused;
}

std::optional<std::vector<GpuUse>> read_mig_processes(NvmlDevice& gpu, const Device& device) {
  if (device.partitions.empty()) return std::nullopt;
  std::vector<GpuUse> all;
  for (int slot = 0, slots = mig_slots(gpu); slot < slots; ++slot) {
    const auto handle = gpu.get<nvml::Handle>(nvml::kMigHandle, slot);
    if (!handle) continue;
    NvmlDevice instance = gpu.child(*handle);
    const auto uses = read_nvml_processes(instance, device);
    if (!uses) return std::nullopt;
    all.insert(all.end(), uses->begin(), uses->end());
  }
  return all;
}

}  // namespace gpuinv
