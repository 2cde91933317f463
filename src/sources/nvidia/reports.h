#pragma once

// What the NVML and CUDA probes report.

#include <fmt/core.h>

#include "inventory/field.h"
#include "inventory/inventory.h"

namespace gpuinv {

// 12040 is "12.4".
inline OptionalText format_cuda_version(int version) {
  if (version <= 0) return std::nullopt;
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

// A call that failed, with the vendor's code.
struct DriverFault {
  int code = 0;
  std::string text;
};

void fields(Is<DriverFault> auto& fault, auto&& field) {
  field("code", fault.code);
  field("text", fault.text, "", kProse);
}

struct NvmlGpu {
  Device device;
  std::optional<DriverFault> fault;
  std::vector<PciAddress> nvlink_peers;  // One entry for each active link to something on the bus.
  int nvlinks_to_switches = 0;
  std::vector<unsigned> active_nvlinks;  // Their numbers. Only the probe needs them.
  std::optional<std::vector<GpuUse>> uses;
};

void fields(Is<NvmlGpu> auto& gpu, auto&& field) {
  field("device", gpu.device);
  field("fault", gpu.fault);
  field("nvlink_peers", gpu.nvlink_peers);
  field("nvlinks_to_switches", gpu.nvlinks_to_switches);
  field("uses", gpu.uses);
}

struct NvmlReport {
  OptionalText driver_version;
  OptionalText cuda_version;
  std::vector<NvmlGpu> gpus;
};

void fields(Is<NvmlReport> auto& report, auto&& field) {
  field("driver_version", report.driver_version);
  field("cuda_version", report.cuda_version);
  field("gpus", report.gpus);
}

struct CudaGpu {
  Cuda cuda;
  OptionalText uuid;           // The physical GPU's, also where CUDA shows a MIG instance.
  OptionalText instance_uuid;  // Set where CUDA shows a MIG instance.
  std::optional<PciAddress> address;
};

void fields(Is<CudaGpu> auto& gpu, auto&& field) {
  field("cuda", gpu.cuda);
  field("uuid", gpu.uuid);
  field("instance_uuid", gpu.instance_uuid);
  field("address", gpu.address);
}

struct CudaReport {
  OptionalText driver_version;
  OptionalText runtime_version;
  std::vector<CudaGpu> gpus;
};

void fields(Is<CudaReport> auto& report, auto&& field) {
  field("driver_version", report.driver_version);
  field("runtime_version", report.runtime_version);
  field("gpus", report.gpus);
}

// The rest says what NVML's answers mean, whether the library gives them or nvidia-smi prints them.

// "Reset required" is an answer rather than a failure, so it is recorded as the recovery action.
void note_error(DriverFault error, NvmlGpu& report);

// Cards without a serial number give zeros.
OptionalText as_serial(const OptionalText& text);

// No GPU has a limit as low as this.
inline constexpr int kBelowEveryLimit = 70;

// Newer GPUs may give a margin of a few degrees instead, which is no temperature.
std::optional<int> as_heat_limit(std::optional<int> celsius);

void take_minor_number(std::optional<int> number, Device& device);

// Each has the device's id in its upper half, and the vendor's in its lower.
void take_pci_ids(unsigned own, std::optional<unsigned> subsystem, Pci& pci);

struct FabricAnswer {
  OptionalText state;
  bool has_failed = false;
  std::optional<std::int64_t> clique_id;
  std::string cluster_uuid;
  OptionalText summary;
  std::array<bool, 6> faults{};  // In the order of the health mask's fields.
};

void take_fabric(const FabricAnswer& answer, Nvidia& nvidia);

}  // namespace gpuinv
