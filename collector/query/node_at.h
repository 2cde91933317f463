#pragma once

// What a node was like at a time, be that in the past or kNow.

#include <unordered_map>

#include "collector/store/node_index.h"

namespace gpuinv::collector {

using SharedNode = std::shared_ptr<const NodeSummary>;

// Reads each stored snapshot and list of models only once for as long as it is in use. So like
// nodes share their models, and the past reads only the snapshots that differ from today's.
// Thread-safe.
class SnapshotCache {
 public:
  // Null if it has been erased. Throws DamagedSnapshot.
  template <class Part>
  std::shared_ptr<const Part> load(Database& database, std::int64_t id);
  void clear();

 private:
  std::mutex mutex_;
  std::unordered_map<std::int64_t, std::weak_ptr<const void>> parts_;
};

// Null if it was not in the fleet then.
SharedNode node_at(Database& database, SnapshotCache& snapshots, const NodeIndex& index,
                   Timestamp time, Duration stale_after);

// Several states can begin in one second, and one can be outside the timeline. So this derives the
// node from that entry's own report. Null if that is lost.
SharedNode node_after(Database& database, const Entry& entry, const NodeIndex& index,
                      Duration stale_after);

// The run of reports that held then. None while the node was retired.
std::optional<Entry> report_at(Database& database, NodeId node, Timestamp time);

// The entry's inventory as JSON, with no reading that was made after that time. None once it has
// expired.
OptionalText inventory_at(Database& database, const Entry& entry, Timestamp time = kNow);

}  // namespace gpuinv::collector
