#pragma once

// An inventory while the sources add to it. Each joins by PCI address or UUID, never by index.

#include <algorithm>
#include <deque>

#include "inventory/inventory.h"
#include "scan/source.h"

namespace gpuinv {

struct Standing {
  Presence presence;
  OptionalText detail;
};

// Where a device's own links lead.
struct LinkEnds {
  LinkKind kind = LinkKind::unrecognised;
  std::vector<PciAddress> peers;  // One entry for each link.
  bool are_counted = true;        // Else only the peers are known, not how many links lead to each.
  int to_switches = 0;
};

// A device, and what the sources have made of it.
struct Record {
  Device device;
  bool on_bus = false;
  bool asleep = false;
  std::optional<bool> responding;
  bool kept_from_us = false;   // By a container or a device cgroup.
  OptionalText database_name;  // For when no driver names it.
  bool managed = false;        // Its vendor's managing source, such as NVML, lists it.
  bool in_runtime = false;     // Its vendor's compute API lists it.
  // The state that its driver reports, which settles its presence.
  std::optional<Standing> standing;
  LinkEnds link_ends;
};

using Records = std::deque<Record>;  // Adding one moves no other.

struct Draft {
  Inventory inventory;  // All but its devices.
  Records records;
};

// The one record that passes, if there is just one.
template <class Predicate>
Record* find_only(Records& records, Predicate passes) {
  if (std::ranges::count_if(records, passes) != 1) return nullptr;
  return &*std::ranges::find_if(records, passes);
}

inline Record* find_at(Records& records, const std::optional<PciAddress>& address) {
  return find_only(records, [&](const Record& record) {
    return record.device.pci && record.device.pci->address == address;
  });
}

// Joins the sources' reports into one record for each physical device. A pure function; states and
// findings are left to src/health.
Inventory merge(const Capture& capture, Sources sources);

}  // namespace gpuinv
