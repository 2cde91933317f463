#pragma once

// The rows of the API that are not a struct of the lower layers as it is.

#include "collector/model/observation.h"
#include "collector/model/stays.h"
#include "collector/query/filter.h"
#include "collector/query/losses.h"

namespace gpuinv::collector {

struct NodeRow {
  const FleetView& fleet;
  const NodeSummary& node;
  bool is_retired = false;
};

struct DeviceRow : NodeRow {
  const DeviceSummary& device;
  const DeviceModel& model;
  Timestamp first_seen = 0;  // When any node first reported it.
};

struct NodeWithDevices : NodeRow {
  std::vector<DeviceRow> devices;
  std::optional<EntryId> inventory;
};

struct GpusOfModel {
  OptionalText name;
  int gpus = 0;
};

// One of the states that a node has been in.
struct StateRow {
  Entry entry;
  Health health;
};

struct FoundNode {
  std::string hostname;
  std::optional<NodeState> state;  // Unset if the node is retired.
  bool is_acknowledged = false;
};

// A card's last stay.
struct FoundCard : Stay {
  std::optional<State> state;  // Unset if the card has left the fleet.
};

// What one card, or one node itself, has cost in a period.
struct OffenderRow : Loss {
  Incident latest;  // Its latest incident, with the card's details filled in from earlier ones.
  std::vector<std::string> codes;
};

// What draining has cost in a period, and how long nodes took from a fault back to service.
struct Drains {
  int count = 0;  // Those that began in the period.
  std::int64_t gpu_seconds = 0;
  // Of those that a critical finding was behind, and whose node was resumed in the period.
  int recoveries = 0;
  std::optional<Timestamp> median_seconds;
  std::optional<Timestamp> longest_seconds;
};

// The lists in the database have the newest first. This is where a row stands in one: its id, and
// its time.
inline auto place_of(const Event& row) { return std::pair(row.id, row.occurred_at); }
inline auto place_of(const ListedFault& row) { return std::pair(row.id, row.occurred_at); }
inline auto place_of(const Incident& row) { return std::pair(row.id, row.started_at); }
inline auto place_of(const Acknowledgement& row) { return std::pair(row.id, row.made_at); }
inline auto place_of(const StateRow& row) { return std::pair(row.entry.id, row.entry.first.at); }

inline Window first_window(std::int64_t limit) {
  return {.limit = limit, .below_time = std::numeric_limits<Timestamp>::max()};
}

// The different values that a node's GPUs have.
std::vector<std::string> distinct_of_gpus(const NodeSummary& node,
                                          OptionalText DeviceModel::*field);
std::vector<GpusOfModel> gpus_by_model(const NodeSummary& node);

std::vector<DeviceRow> device_rows(Database& database, const FleetView& fleet,
                                   std::span<const DeviceInNode> devices);

}  // namespace gpuinv::collector
