#pragma once

// The record of one node. inventory_fields.h says what each field means.

#include "inventory/device.h"

namespace gpuinv {

inline constexpr std::string_view kSchemaVersion = "1.0";

struct Generator {
  std::string name = "gpuinv";
  std::string version = GPUINV_VERSION;
};

struct Dmi {
  Text vendor;
  Text product;
  Text serial;
  Text board_vendor;
  Text board;
  Text bios_version;
  Text bios_date;
};

struct CpuPackage {
  std::string cpus;
  int cores = 0;
};

struct Cpu {
  Text model;
  std::optional<int> sockets;
  std::optional<int> cores_per_socket;
  std::optional<int> threads_per_core;
  std::optional<int> threads;
  std::vector<CpuPackage> packages;
};

struct NumaNode {
  int id = 0;
  Text cpus;
  std::optional<Bytes> memory_bytes;
};

using Labels = std::map<std::string, std::string, std::less<>>;

struct Node {
  std::string hostname;
  Text os;
  Text kernel;
  Text architecture;
  Text boot_id;
  std::optional<std::int64_t> uptime_ms;
  std::optional<Bytes> memory_bytes;
  std::optional<bool> virtual_machine;
  std::optional<bool> container;
  std::optional<bool> wsl;
  Dmi dmi;
  Cpu cpu;
  std::vector<NumaNode> numa_nodes;
  Labels labels;
};

struct Software {
  Text nvidia_driver;
  Text nvml_library;
  Text cuda_driver;
  Text cuda_runtime;
  Text amdgpu_driver;
  Text rocm;
};

enum class ProbeStatus { ok, absent, failed, crashed, timeout, skipped, unrecognised };
constexpr auto names_of(ProbeStatus) {
  return enum_names("ok", "absent", "failed", "crashed", "timeout", "skipped", "unrecognised");
}

struct Probe {
  std::string name;
  ProbeStatus status = ProbeStatus::ok;
  std::optional<std::int64_t> duration_ms;
  std::optional<std::int64_t> age_seconds;
  Text detail;
  std::optional<int> error_code;
  Text library;
  Text diagnostics;
};

struct OpenClPlatform {
  Text name;
  Text vendor;
  Text version;
  Text profile;
  Text library;
  Text icd_suffix;
  Text numeric_version;
  std::optional<std::int64_t> host_timer_resolution_ns;
  std::vector<std::string> extensions;
  std::vector<std::string> extensions_with_version;
};

struct OtherPciDevice {
  PciAddress address;
  std::string role;
  Text name;
  Text vendor_id;
  Text device_id;
  Text driver;
};

enum class Severity { info, warning, critical };
constexpr auto names_of(Severity) { return enum_names("info", "warning", "critical"); }

struct Finding {
  std::string code;
  Severity severity = Severity::info;
  Text device;
  std::string message;
  Text advice;
};

struct Inventory {
  std::string schema_version{kSchemaVersion};
  Generator generator;
  std::string report_id;
  std::string collected_at;
  std::string fingerprint;
  Node node;
  Software software;
  std::vector<Probe> probes;
  std::vector<OpenClPlatform> opencl_platforms;
  std::vector<Device> devices;
  std::vector<OpenClView> unmatched_opencl_views;
  std::vector<OtherPciDevice> other_pci_devices;
  std::vector<Finding> findings;
};

}  // namespace gpuinv
