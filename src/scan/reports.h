#pragma once

// What each source said, before merging. A source describes a device in a Device of its own, with
// the fields that it knows. report_fields.h makes these the capture format, which users store.

#include "inventory/inventory.h"

namespace gpuinv {

struct HostReport {
  Node node;
  OptionalText rocm;
};

// Whether this process may open a device file.
enum class Access { unknown, granted, denied, missing };
constexpr auto names_of(Access) { return enum_names("unknown", "granted", "denied", "missing"); }

struct PciFunction {
  Device device;               // Its `pci` is always set.
  OptionalText role;           // Set for what looks like a GPU and is none.
  OptionalText database_name;  // From pci.ids.
  bool asleep = false;
  std::optional<bool> responding;
  Access access = Access::unknown;
  std::optional<PciAddress> physical_function;  // Set for an SR-IOV virtual function.
};

struct PciReport {
  std::vector<PciFunction> functions;
  OptionalText nvidia_driver;
  OptionalText amdgpu_driver;
  Access nvidia_control = Access::unknown;
};

struct KfdNode {
  int id = 0;
  bool denied = false;
  std::map<std::string, std::uint64_t, std::less<>> properties;
  std::optional<Bytes> memory_bytes;
  std::vector<int> xgmi_peers;
};

struct KfdReport {
  std::vector<KfdNode> gpus;
};

// A call that failed, with the vendor's code.
struct DriverFault {
  int code = 0;
  std::string text;
};

struct NvmlGpu {
  Device device;
  std::optional<DriverFault> fault;
  bool memory_not_supported = false;
  std::vector<PciAddress> nvlink_peers;  // One entry for each active link to something on the bus.
  int nvlinks_to_switches = 0;
};

struct NvmlReport {
  OptionalText driver_version;
  OptionalText cuda_version;
  std::vector<NvmlGpu> gpus;
};

struct CudaGpu {
  Cuda cuda;
  OptionalText uuid;           // The physical GPU's, also where CUDA shows a MIG instance.
  OptionalText instance_uuid;  // Set where it does.
  std::optional<PciAddress> address;
};

struct CudaReport {
  OptionalText driver_version;
  OptionalText runtime_version;
  std::vector<CudaGpu> gpus;
};

struct OpenClPlatformReport {
  OpenClPlatform platform;
  std::vector<OpenClView> devices;
};

struct OpenClReport {
  std::vector<OpenClPlatformReport> platforms;
  std::vector<std::string> icds_without_platform;
};

// How a probe fared, and what it had reported by then.
template <class Report>
struct Answer {
  Probe probe;
  Report report;
};

inline constexpr std::string_view kCaptureVersion = "1.0";

// One scan. A probe that was not needed has no answer.
struct Capture {
  std::string capture_version{kCaptureVersion};
  std::string report_id;
  std::string collected_at;
  std::string hostname;  // For when the host probe does not answer.
  std::optional<Answer<HostReport>> host;
  std::optional<Answer<PciReport>> pci;
  std::optional<Answer<KfdReport>> kfd;
  std::optional<Answer<NvmlReport>> nvml;
  std::optional<Answer<CudaReport>> cuda;
  std::optional<Answer<CudaReport>> cuda_by_uuid;
  std::vector<Answer<OpenClReport>> opencl;  // The loader's, then those of single ICDs.
};

}  // namespace gpuinv
