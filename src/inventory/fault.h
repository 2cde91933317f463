#pragma once

// What has happened to a GPU, how grave it is and who is to blame. inventory_fields.h says what
// each field means.

#include "base/enum_names.h"
#include "inventory/device.h"

namespace gpuinv {

enum class Severity { info, warning, critical };
constexpr auto names_of(Severity) { return enum_names("info", "warning", "critical"); }

enum class Blame { job, hardware, software, unknown, unrecognised };
constexpr auto names_of(Blame) {
  return enum_names("job", "hardware", "software", "unknown", "unrecognised");
}

enum class FaultKind { xid, sxid, aer, driver, test, unrecognised };
constexpr auto names_of(FaultKind) {
  return enum_names("xid", "sxid", "aer", "driver", "test", "unrecognised");
}

// What a fault struck, where that is neither a GPU nor an NVSwitch.
enum class Component { adapter, port, unrecognised };
constexpr auto names_of(Component) { return enum_names("adapter", "port", "unrecognised"); }

// From the least to the most.
enum class Remedy { none, reset, reboot, replace, unrecognised };
constexpr auto names_of(Remedy) {
  return enum_names("none", "reset", "reboot", "replace", "unrecognised");
}

struct Fault {
  OptionalText time;
  OptionalText last_time;
  OptionalText boot_id;
  std::optional<std::int64_t> uptime_ms;
  std::int64_t count = 1;
  std::optional<std::int64_t> occurrences;
  FaultKind kind = FaultKind::driver;
  std::optional<int> code;
  std::optional<PciAddress> pci_address;
  std::optional<Component> component;
  OptionalText device;
  OptionalText serial;
  OptionalText slot;
  Severity severity = Severity::info;
  std::optional<Severity> default_severity;
  Blame blame = Blame::unknown;
  Remedy action = Remedy::none;
  bool active = true;
  std::optional<bool> recurring;
  std::string message;
  OptionalText detail;
  std::optional<GpuProcess> process;
};

// What the node remembers of a card.
struct CardIdentity {
  std::string id;
  PciAddress pci_address;
  OptionalText name;
  OptionalText serial;
  OptionalText part_number;
  OptionalText slot;
  OptionalText last_seen;
  std::optional<Location> location;
};

// "Xid 48: an uncorrectable memory error".
std::string describe(const Fault& fault);

// "0000:3a:00.0 had NVIDIA H100 in slot 3, serial 165, until 2026-01-31T02:58:11Z".
std::string describe(const CardIdentity& card);

// How long a burn-in it took to find this fault. Zero for a fault that no test found.
Duration burn_in_of(const Fault& fault);

// What an admin does about it.
std::string advice_on(const Fault& fault);

}  // namespace gpuinv
