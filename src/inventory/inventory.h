#pragma once

// The record of one node. inventory_fields.h says what each field means.

#include "inventory/device.h"
#include "inventory/fault.h"

namespace gpuinv {

inline constexpr std::string_view kSchemaVersion = "1.2";

enum class AdapterKind { infiniband, roce, iwarp, efa, omni_path, slingshot, unrecognised };
constexpr auto names_of(AdapterKind) {
  return enum_names("infiniband", "roce", "iwarp", "efa", "omni_path", "slingshot", "unrecognised");
}

enum class PortState { down, init, armed, active, unrecognised };
constexpr auto names_of(PortState) {
  return enum_names("down", "init", "armed", "active", "unrecognised");
}

using CounterValues = std::map<std::string, std::int64_t, std::less<>>;

struct AdapterPort {
  int port = 1;
  std::optional<PortState> state;
  OptionalText physical_state;
  OptionalText link_layer;
  std::optional<double> gbps;
  OptionalText netdev;
  std::optional<bool> netdev_up;
  std::optional<bool> was_active;
  std::optional<double> best_gbps;
  CounterValues counters;
  CounterValues rises;
  std::optional<int> rise_minutes;

  bool is_active() const { return state == PortState::active; }
};

// An RDMA network adapter.
struct Adapter {
  std::string id;
  std::string name;
  std::optional<AdapterKind> kind;
  OptionalText model;
  OptionalText board_id;
  OptionalText firmware;
  OptionalText guid;
  OptionalText serial;
  OptionalText part_number;
  std::optional<Pci> pci;
  std::optional<int> pcie_generation;
  std::vector<AdapterPort> ports;
};

// An adapter that the node should have, and that is missing.
struct MissingAdapter {
  std::string id;
  PciAddress pci_address;
  OptionalText name;
  bool on_bus = false;
};

struct Generator {
  std::string name = "gpuinv";
  std::string version = GPUINV_VERSION;
};

struct Dmi {
  OptionalText vendor;
  OptionalText product;
  OptionalText serial;
  OptionalText board_vendor;
  OptionalText board;
  OptionalText bios_version;
  OptionalText bios_date;
};

struct CpuPackage {
  std::string cpus;
  int cores = 0;
};

struct Cpu {
  OptionalText model;
  std::optional<int> sockets;
  std::optional<int> cores_per_socket;
  std::optional<int> threads_per_core;
  std::optional<int> threads;
  std::optional<int> efficiency_cores;
  std::vector<CpuPackage> packages;
};

struct NumaNode {
  int id = 0;
  OptionalText cpus;
  std::optional<Bytes> memory_bytes;
};

using Labels = std::map<std::string, std::string, std::less<>>;

struct Node {
  std::string hostname;
  OptionalText os;
  OptionalText kernel;
  OptionalText architecture;
  OptionalText boot_id;
  std::optional<std::int64_t> uptime_ms;
  std::optional<Bytes> memory_bytes;
  std::optional<bool> virtual_machine;
  std::optional<bool> container;
  std::optional<bool> wsl;
  Dmi dmi;
  Cpu cpu;
  std::vector<NumaNode> numa_nodes;
  Labels labels;
  OptionalText last_clique;
};

struct Software {
  OptionalText nvidia_driver;
  OptionalText nvml_library;
  OptionalText cuda_driver;
  OptionalText cuda_runtime;
  OptionalText amdgpu_driver;
  OptionalText rocm;
  std::optional<bool> peer_memory;
};

// A source's name, or SOURCE:DETAIL for a further probe of that source.
using ProbeName = Name<struct ProbeTag>;

// By these, rules and formats can ask how a probe fared without knowing its source.
inline const ProbeName kHostProbe{"host"};
inline const ProbeName kPciProbe{"pci"};
inline const ProbeName kKfdProbe{"kfd"};
inline const ProbeName kNvmlProbe{"nvml"};
inline const ProbeName kCudaProbe{"cuda"};
inline const ProbeName kOpenClProbe{"opencl"};
inline const ProbeName kKernelLogProbe{"kernel_log"};
inline const ProbeName kHistoryProbe{"history"};
inline const ProbeName kProcessesProbe{"processes"};
inline const ProbeName kRdmaProbe{"rdma"};
inline const ProbeName kDumpProbe{"dump"};  // Its detail says what a tool's saved output lacks.

inline ProbeName source_of(const ProbeName& probe) {
  return {probe.text.substr(0, probe.text.find(':'))};
}

enum class ProbeStatus { ok, absent, failed, crashed, timeout, skipped, unfinished, unrecognised };
constexpr auto names_of(ProbeStatus) {
  return enum_names("ok", "absent", "failed", "crashed", "timeout", "skipped", "unfinished",
                    "unrecognised");
}

// The detail of a probe that was skipped for a pause.
inline constexpr std::string_view kPausedDetail = "stopped by `gpuinv pause`; see `gpuinv resume`";

struct Probe {
  ProbeName name;
  ProbeStatus status = ProbeStatus::ok;
  std::optional<std::int64_t> duration_ms;
  std::optional<std::int64_t> age_seconds;
  OptionalText detail;
  std::optional<int> error_code;
  OptionalText library;
  OptionalText diagnostics;
  std::optional<PciAddress> stopped_at;
};

struct OpenClPlatform {
  OptionalText name;
  OptionalText vendor;
  OptionalText version;
  OptionalText profile;
  OptionalText library;
  OptionalText icd_suffix;
  OptionalText numeric_version;
  std::optional<std::int64_t> host_timer_resolution_ns;
  std::vector<std::string> extensions;
  std::vector<std::string> extensions_with_version;
};

struct OtherPciDevice {
  PciAddress address;
  std::string role;
  OptionalText name;
  OptionalText vendor_id;
  OptionalText device_id;
  OptionalText driver;
};

struct UnmatchedChip {
  std::string vendor;
  std::string device_file;
  OptionalText serial;
  std::optional<std::int64_t> uncorrected_errors;
};

// What a finding does to its device.
enum class Effect {
  none,
  degrades,    // Jobs still get it.
  withholds,   // Jobs do not get it, unless the site ignores the finding.
  fails,       // It cannot work, ignored or not.
  sets_aside,  // It is not for jobs, and that is no fault.
  unrecognised,
};
constexpr auto names_of(Effect) {
  return enum_names("none", "degrades", "withholds", "fails", "sets_aside", "unrecognised");
}

// What a critical finding rests on. A mistake in what is inferred can strike all nodes at once.
enum class Basis {
  stated,    // The driver, the kernel or a failed test says that the device cannot work.
  inferred,  // From siblings, the node's memory, a deadline, or the site's expectations.
  unrecognised,
};
constexpr auto names_of(Basis) { return enum_names("stated", "inferred", "unrecognised"); }

struct Finding {
  FindingCode code;
  Severity severity = Severity::info;
  OptionalText device;
  std::string message;
  OptionalText advice;
  std::optional<Effect> effect;
  std::optional<Blame> blame;
  OptionalText adapter;
  std::optional<Basis> basis;
};

enum class ServiceState { in_service, drained, repairing, needs_person, unrecognised };
constexpr auto names_of(ServiceState) {
  return enum_names("in_service", "drained", "repairing", "needs_person", "unrecognised");
}

// In the order in which `gpuinv repair` takes them.
enum class RepairStep { evidence, reboot, settle, test, resume, unrecognised };
constexpr auto names_of(RepairStep) {
  return enum_names("evidence", "reboot", "settle", "test", "resume", "unrecognised");
}

// Whether the scheduler gives the node jobs.
struct ServiceStatus {
  ServiceState state = ServiceState::in_service;
  OptionalText since;
  OptionalText reason;
  std::optional<RepairStep> step;
  OptionalText drain_withheld;
};

struct Inventory {
  std::string schema_version{kSchemaVersion};
  Generator generator;
  std::string report_id;
  std::string collected_at;
  std::string fingerprint;
  Node node;
  Software software;
  std::optional<ServiceStatus> service;
  std::vector<Probe> probes;
  std::vector<OpenClPlatform> opencl_platforms;
  std::vector<Device> devices;
  std::vector<OpenClView> unmatched_opencl_views;
  std::vector<UnmatchedChip> unmatched_chips;
  std::vector<Adapter> adapters;
  std::vector<MissingAdapter> missing_adapters;
  std::vector<OtherPciDevice> other_pci_devices;
  std::vector<Finding> findings;
  std::vector<Finding> ignored_findings;
  std::vector<Fault> faults;
  std::vector<CardIdentity> vanished_devices;
  std::vector<CardIdentity> removed_cards;
};

}  // namespace gpuinv
