#pragma once

// One physical device, and the processes on it. device_fields.h says what each field means.

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/enum_names.h"
#include "base/units.h"
#include "inventory/last_test.h"
#include "inventory/pci_address.h"

namespace gpuinv {

enum class Scheduler { slurm, htcondor, kubernetes, unrecognised };
constexpr auto names_of(Scheduler) {
  return enum_names("slurm", "htcondor", "kubernetes", "unrecognised");
}

// A process that is on a GPU, or was at a fault. inventory_fields.h says what each field means.
struct GpuProcess {
  int pid = 0;
  std::optional<std::string> name;
  std::optional<std::string> user;
  std::optional<std::string> job;
  std::optional<Scheduler> scheduler;
};

// One process's present share of a GPU.
struct GpuUse {
  GpuProcess process;
  std::optional<Bytes> memory_bytes;
  std::optional<std::string> partition;
};

// "Slurm job 81234", "HTCondor slot1_1" or "pod UID"; nothing for a process outside any job.
std::optional<std::string> job_of(const GpuProcess& process);

using OptionalText = std::optional<std::string>;

using FindingCode = Name<struct FindingTag>;

enum class DeviceType { gpu, accelerator, cpu };
constexpr auto names_of(DeviceType) { return enum_names("gpu", "accelerator", "cpu"); }

enum class State { ok, degraded, unavailable, unknown };
constexpr auto names_of(State) { return enum_names("ok", "degraded", "unavailable", "unknown"); }

enum class Presence {
  answering,
  bus_only,
  asleep,
  hidden,
  unanswered,
  other_driver,
  unclaimed,
  unlisted,
  lost,
  not_responding,
  unrecognised,  // Written by a newer release.
};
constexpr auto names_of(Presence) {
  return enum_names("answering", "bus_only", "asleep", "hidden", "unanswered", "other_driver",
                    "unclaimed", "unlisted", "lost", "not_responding", "unrecognised");
}

struct PcieLink {
  std::optional<int> width;
  std::optional<int> max_width;
  std::optional<int> card_max_width;
  std::optional<int> slot_max_width;
  std::optional<int> card_max_generation;
  std::optional<int> slot_max_generation;
};

struct PciBridge {
  PciAddress address;
  std::optional<int> width;
  std::optional<int> max_width;
  std::optional<bool> redirects;
};

struct NarrowestLink {
  PciAddress address;
  int width = 0;
  std::optional<int> generation;
};

struct Pci {
  PciAddress address;
  OptionalText vendor_id;
  OptionalText device_id;
  OptionalText subsystem_vendor_id;
  OptionalText subsystem_device_id;
  OptionalText revision;
  OptionalText class_code;
  OptionalText driver;
  OptionalText slot;
  std::optional<int> numa_node;
  OptionalText local_cpus;
  PcieLink link;
  OptionalText root;
  std::vector<PciBridge> path;
  std::optional<NarrowestLink> narrowest_link;
};

struct Location {
  OptionalText chassis_serial;
  std::optional<int> slot;
  std::optional<int> tray;
  std::optional<int> module;
};

// A setting that a change only reaches after a reset or reboot.
struct Mode {
  std::optional<bool> enabled;
  std::optional<bool> enabled_after_reset;
};

struct MemoryRepair {
  std::optional<bool> row_remap_pending;
  std::optional<bool> row_remap_failed;
  std::optional<bool> page_retirement_pending;
  std::optional<int> rows_remapped_for_corrected;
  std::optional<int> rows_remapped_for_uncorrected;
  std::optional<int> banks_without_spare_row;
  std::optional<int> pages_retired_for_corrected;
  std::optional<int> pages_retired_for_uncorrected;
  std::optional<bool> channel_repair_pending;
  std::optional<bool> tpc_repair_pending;
  std::optional<bool> sram_threshold_exceeded;
  std::optional<bool> unrepairable;
};

// In the order of NVML's values.
enum class RecoveryAction {
  none,
  reset,
  reboot,
  drain_p2p,
  drain_and_reset,
  recover_imex,
  unrecognised
};
constexpr auto names_of(RecoveryAction) {
  return enum_names("none", "reset", "reboot", "drain_p2p", "drain_and_reset", "recover_imex",
                    "unrecognised");
}

using NvmlValue = std::variant<std::monostate, std::uint64_t, std::string>;
using NvmlProperties = std::map<std::string, NvmlValue, std::less<>>;

struct Nvidia {
  std::optional<int> index;
  std::optional<int> minor_number;
  std::optional<int> module_id;
  OptionalText compute_capability;
  std::optional<int> cores;
  OptionalText compute_mode;
  std::optional<bool> persistence_mode;
  std::optional<bool> mig_capable;
  Mode mig;
  MemoryRepair memory_repair;
  std::optional<int> nvlinks_up;
  std::optional<int> nvlinks_down;
  OptionalText fabric_state;
  std::optional<int> fabric_wait_minutes;
  OptionalText fabric_clique;
  std::optional<std::int64_t> fabric_clique_id;
  OptionalText fabric_health;
  std::vector<std::string> fabric_faults;
  std::optional<RecoveryAction> recovery_action;
  std::optional<bool> inforom_valid;
  OptionalText vgpu_licence;
  std::optional<bool> excluded;
  NvmlProperties properties;
};

struct Amd {
  OptionalText gfx_target;
  OptionalText unique_id;
  OptionalText hive_id;
  std::optional<int> kfd_node;
  std::optional<int> render_minor;
  std::optional<int> wavefront_size;
  OptionalText compute_partition;
  OptionalText memory_partition;
  std::optional<int> pages_retired;
  std::optional<int> pages_pending;
  std::optional<int> pages_unretirable;
  std::optional<int> bad_page_limit;
  std::optional<int> xgmi_links_up;
  std::optional<int> xgmi_links_down;
  std::optional<int> memory_gb_per_second;
  OptionalText metrics_version;
  std::map<std::string, std::string, std::less<>> firmware;
};

using CudaAttributes = std::map<std::string, std::optional<int>, std::less<>>;

struct Cuda {
  std::optional<int> ordinal;
  OptionalText name;
  OptionalText compute_capability;
  std::optional<int> multiprocessors;
  std::optional<int> cores_per_multiprocessor;
  std::optional<int> cores;
  std::optional<Bytes> global_memory_bytes;
  CudaAttributes attributes;
};

using OpenClValue = std::variant<std::monostate, bool, std::uint64_t, std::string,
                                 std::vector<std::uint64_t>, std::vector<std::string>>;
using OpenClProperties = std::map<std::string, OpenClValue, std::less<>>;

struct OpenClView {
  int platform = 0;
  std::optional<int> index;
  std::optional<bool> is_default;
  OptionalText matched_by;
  OpenClProperties properties;
};

struct MigInstance {
  std::optional<int> gpu_instance;
  std::optional<int> compute_instance;
  std::optional<int> gpu_slices;
  std::optional<int> compute_slices;
  std::optional<int> copy_engines;
  std::optional<int> decoders;
  std::optional<int> encoders;
  std::optional<int> jpeg_engines;
  std::optional<int> optical_flow_engines;
};

enum class PartitionKind { mig, amd, sriov, unrecognised };
constexpr auto names_of(PartitionKind) { return enum_names("mig", "amd", "sriov", "unrecognised"); }

struct Partition {
  std::string id;
  std::optional<PartitionKind> kind;
  OptionalText name;
  OptionalText profile;
  std::optional<Bytes> memory_bytes;
  std::optional<int> compute_units;
  std::vector<std::string> device_files;
  std::optional<MigInstance> mig;
};

enum class LinkKind { nvlink, xgmi, unrecognised };
constexpr auto names_of(LinkKind) { return enum_names("nvlink", "xgmi", "unrecognised"); }

struct Link {
  LinkKind kind = LinkKind::unrecognised;
  std::string peer;
  std::optional<int> count;
  std::optional<bool> through_switch;
};

// In the order of NVML's bits.
enum class Slowdown {
  idle,
  clock_setting,
  power_cap,
  hardware,
  sync_boost,
  thermal_software,
  thermal,
  power_brake,
  display_clock,
  unrecognised
};
constexpr auto names_of(Slowdown) {
  return enum_names("idle", "clock_setting", "power_cap", "hardware", "sync_boost",
                    "thermal_software", "thermal", "power_brake", "display_clock", "unrecognised");
}

struct HeatLimits {
  std::optional<int> operating_celsius;
  std::optional<int> slowdown_celsius;
  std::optional<int> shutdown_celsius;
  std::optional<int> memory_celsius;
};

struct Readings {
  std::optional<int> temperature_celsius;
  std::optional<double> power_watts;
  std::optional<int> fan_percent;
  std::optional<Bytes> memory_used_bytes;
  std::optional<int> clock_mhz;
  std::optional<int> memory_clock_mhz;
  std::optional<int> pcie_generation;
  std::optional<std::int64_t> corrected_errors;
  std::optional<std::int64_t> uncorrected_errors;
  std::optional<std::int64_t> deferred_errors;
  std::optional<std::int64_t> lifetime_corrected_errors;
  std::optional<std::int64_t> lifetime_uncorrected_errors;
  std::optional<int> memory_temperature_celsius;
  std::optional<int> utilization_percent;
  std::optional<std::vector<Slowdown>> slowdown;
  std::optional<int> held_by_heat_minutes;
  std::optional<std::int64_t> pcie_replays;
  std::optional<std::int64_t> pcie_fatal_errors;
  std::optional<std::int64_t> pcie_fatal_errors_above;
  std::optional<std::int64_t> link_errors;
  std::map<std::string, double, std::less<>> errors_per_minute;
};

struct Device {
  std::string id;
  DeviceType type = DeviceType::gpu;
  OptionalText vendor;
  OptionalText name;
  OptionalText uuid;
  OptionalText serial;
  OptionalText part_number;
  OptionalText vbios;
  OptionalText architecture;
  State state = State::ok;
  std::optional<FindingCode> state_reason;
  std::optional<bool> set_aside;
  std::optional<Presence> presence;
  OptionalText presence_detail;
  OptionalText virtualization;
  std::optional<bool> integrated;
  std::optional<Bytes> memory_bytes;
  std::optional<bool> memory_shared_with_host;
  std::optional<int> compute_units;
  std::optional<int> max_clock_mhz;
  std::optional<int> max_memory_clock_mhz;
  std::optional<double> power_limit_watts;
  HeatLimits heat_limits;
  Mode ecc;
  std::vector<std::string> device_files;
  std::optional<Pci> pci;
  std::optional<Location> location;
  std::optional<Nvidia> nvidia;
  std::optional<Amd> amd;
  std::optional<Cuda> cuda;
  std::vector<OpenClView> opencl;
  std::vector<Partition> partitions;
  std::vector<Link> links;
  Readings readings;
  std::optional<LastTest> last_test;
  std::optional<std::vector<GpuUse>> uses;  // Under need::kProcesses. Never in the JSON.
};

}  // namespace gpuinv
