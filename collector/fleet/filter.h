#pragma once

#include "collector/fleet/fleet.h"

namespace gpuinv::collector {

// Every condition that is set must hold. Texts about devices are in lower case.
struct Filter {
  OptionalText node;
  OptionalText text;  // A part of the host name, or of a device's id or serial.
  OptionalText finding;
  std::optional<std::pair<std::string, std::string>> label;
  // One of these two lists must hold the state, unless both are empty.
  std::vector<NodeState> node_states;
  std::vector<State> device_states;
  std::vector<DeviceType> types;
  OptionalText vendor;
  OptionalText model;   // A part of the name.
  OptionalText driver;  // The version, or its beginning up to a dot.
  OptionalText capability;
  OptionalText extension;
  std::optional<Bytes> min_memory;
  std::optional<Bytes> max_memory;
  std::optional<std::pair<int, int>> min_capability;
};

// "8.6" or "8".
std::optional<std::pair<int, int>> parse_capability(std::string_view text);

struct DeviceRow {
  const NodeSummary* node;
  const DeviceSummary* device;
};

std::vector<DeviceRow> select_devices(const Snapshot& fleet, Filter filter);

// Where the filter asks about devices, one device must meet all of that.
std::vector<const NodeSummary*> select_nodes(const Snapshot& fleet, Filter filter);

}  // namespace gpuinv::collector
