#pragma once

// One physical device. device_fields.h says what each field means.

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/enum_names.h"
#include "base/units.h"
#include "inventory/pci_address.h"

namespace gpuinv {

using OptionalText = std::optional<std::string>;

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
};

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
  OptionalText fabric_clique;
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

struct Partition {
  std::string id;
  OptionalText kind;
  OptionalText name;
  OptionalText profile;
  std::optional<Bytes> memory_bytes;
  std::optional<int> compute_units;
  std::vector<std::string> device_files;
  std::optional<MigInstance> mig;
};

struct Link {
  std::string kind;
  std::string peer;
  std::optional<int> count;
  std::optional<bool> through_switch;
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
  Mode ecc;
  std::vector<std::string> device_files;
  std::optional<Pci> pci;
  std::optional<Nvidia> nvidia;
  std::optional<Amd> amd;
  std::optional<Cuda> cuda;
  std::vector<OpenClView> opencl;
  std::vector<Partition> partitions;
  std::vector<Link> links;
  Readings readings;
};

}  // namespace gpuinv
