#pragma once

// From one report of a node to the next.

#include "collector/fleet/summary.h"

namespace gpuinv::collector {

inline constexpr std::size_t kMostDevices = 4096;

// Beside those of the diff.
enum class FleetChange { node_first_seen, node_removed, finding_raised, finding_cleared };
constexpr auto names_of(FleetChange) {
  return enum_names("node_first_seen", "node_removed", "finding_raised", "finding_cleared");
}

struct Event {
  std::int64_t id = 0;
  Timestamp time = 0;
  std::string node;
  std::string kind;
  OptionalText device;
  OptionalText before;
  OptionalText after;
  OptionalText severity;   // A finding's.
  OptionalText from_node;  // Where a device was before.
  std::string message;
};

// The time that a device spent in one node.
struct Placement {
  std::string device;
  std::string node;
  OptionalText name;
  OptionalText serial;
  OptionalText address;
  Timestamp since = 0;
  std::optional<Timestamp> until;
};

struct Step {
  // The latest report, with what it could not see filled in from earlier ones. So a change that
  // happens while a node is blind shows once it sees again. The devices of the latest report come
  // first, in its order.
  Inventory known;
  std::vector<Event> events;  // Without id, time and node.
};

// `known` is that of the step before, if there was one.
Step follow(const std::optional<Inventory>& known, const Inventory& latest);

}  // namespace gpuinv::collector
