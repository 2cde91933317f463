#include <fmt/core.h>

#include <utility>

#include "base/find.h"
#include "inventory/cuda_attributes.h"
#include "inventory/queries.h"
#include "scan/vendor_values.h"
#include "sources/merge.h"
#include "sources/nvidia/source.h"

namespace gpuinv {
namespace {

// Jetson gives 0 for what it does not know.
std::optional<int> positive_attribute(const Cuda& cuda, std::string_view name, int divisor = 1) {
  return positive<int>(attribute(cuda, name).value_or(0) / divisor);
}

std::optional<bool> flag_attribute(const Cuda& cuda, std::string_view name) {
  const auto value = attribute(cuda, name);
  return value ? std::optional(*value != 0) : std::nullopt;
}

Record& record_for(const CudaGpu& gpu, Records& records) {
  // A Jetson's GPU is not on the bus, and CUDA gives it the address of something else.
  const bool off_the_bus =
      attribute(gpu.cuda, "integrated") == 1 && gpu.address.value_or(PciAddress{}) == PciAddress{};
  const auto address = off_the_bus ? std::nullopt : gpu.address;
  if (Record* record = find_at(records, address)) return *record;
  // On a Jetson, NVML has another UUID for the GPU than CUDA.
  if (Record* record = find_only(records, [&](const Record& other) {
        if (off_the_bus && other.managed && other.device.nvidia && !other.on_bus &&
            !other.in_runtime)
          return true;
        return gpu.uuid && other.device.uuid == gpu.uuid && !(address && other.device.pci);
      })) {
    if (off_the_bus) record->device.pci.reset();
    if (gpu.uuid) record->device.uuid = gpu.uuid;
    return *record;
  }
  Record& record = records.emplace_back(Record{{.vendor = "nvidia"}});
  if (address) record.device.pci = Pci{.address = *address};
  return record;
}

void describe_from_cuda(Cuda cuda, Device& device) {
  const auto major = positive_attribute(cuda, "compute_capability_major");
  const auto minor = attribute(cuda, "compute_capability_minor");
  if (major && minor) cuda.compute_capability = fmt::format("{}.{}", *major, *minor);
  cuda.multiprocessors = positive_attribute(cuda, "multiprocessor_count");
  device.compute_units = cuda.multiprocessors;
  device.integrated = device.memory_shared_with_host = flag_attribute(cuda, "integrated");
  fill(device.name, cuda.name);
  fill(device.memory_bytes, cuda.global_memory_bytes);
  fill(device.ecc.enabled, flag_attribute(cuda, "ecc_enabled"));
  fill(device.max_clock_mhz, positive_attribute(cuda, "clock_rate", 1000));
  fill(device.max_memory_clock_mhz, positive_attribute(cuda, "memory_clock_rate", 1000));
  device.cuda = std::move(cuda);
}

// Where NVML is silent, an instance that CUDA lists is all that is known of MIG.
void note_instance(const CudaGpu& gpu, Device& device) {
  made(device.nvidia).mig.enabled = true;
  if (!gpu.instance_uuid ||
      find_by(device.partitions, &Partition::id, gpu.instance_uuid) != nullptr)
    return;
  device.partitions.push_back(
      {.id = *gpu.instance_uuid,
       .kind = PartitionKind::mig,
       .name = gpu.cuda.name,
       .memory_bytes = gpu.cuda.global_memory_bytes,
       .compute_units = positive_attribute(gpu.cuda, "multiprocessor_count")});
}

void join_cuda(const CudaReport& report, bool has_default_order, Records& records) {
  for (const CudaGpu& gpu : report.gpus) {
    Record& record = record_for(gpu, records);
    Device& device = record.device;
    record.in_runtime = true;
    fill(device.uuid, gpu.uuid);
    if (gpu.instance_uuid || has_mig_enabled(device) ||
        gpu.cuda.name.value_or("").find(" MIG ") != std::string::npos) {
      note_instance(gpu, device);
    } else if (!device.cuda) {
      describe_from_cuda(gpu.cuda, device);
      if (!has_default_order) device.cuda->ordinal.reset();
    }
  }
}

void derive_nvidia_facts(Device& device) {
  const auto* known =
      find_by(kArchitectures, &Architecture::capability, compute_capability(device));
  const auto counted_cores = device.nvidia ? device.nvidia->cores : std::nullopt;
  if (known != nullptr) device.architecture = known->name;
  if (device.nvidia && device.memory_bytes) fill(device.memory_shared_with_host, false);
  if (!device.cuda) {
    if (known != nullptr && counted_cores &&
        *counted_cores % known->cores_per_multiprocessor == 0) {
      fill(device.compute_units, *counted_cores / known->cores_per_multiprocessor);
    }
    return;
  }
  Cuda& cuda = *device.cuda;
  cuda.cores = counted_cores;
  if (known != nullptr) cuda.cores_per_multiprocessor = known->cores_per_multiprocessor;
  if (cuda.multiprocessors <= 0) return;
  if (known != nullptr) {
    const auto cores = std::int64_t{*cuda.multiprocessors} * known->cores_per_multiprocessor;
    if (std::in_range<int>(cores)) cuda.cores = static_cast<int>(cores);
  } else if (counted_cores && *counted_cores % *cuda.multiprocessors == 0) {
    cuda.cores_per_multiprocessor = *counted_cores / *cuda.multiprocessors;
  }
}

}  // namespace

void merge_cuda(const Capture& capture, Draft& draft) {
  for (const Answer* answer : capture.answers_of(kCudaProbe)) {
    const auto& report = answer->as<CudaReport>();
    const bool is_first = answer->probe.name == kCudaProbe;
    join_cuda(report, is_first, draft.records);
    if (!is_first) continue;
    Software& software = draft.inventory.software;
    if (report.driver_version) software.cuda_driver = report.driver_version;
    software.cuda_runtime = report.runtime_version;
  }
  for (Record& record : draft.records) derive_nvidia_facts(record.device);
}

}  // namespace gpuinv
