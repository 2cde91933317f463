#pragma once

// What questions about the whole fleet need of each node, for any time. It stays in memory, so that
// no question reads every timeline.

#include "collector/model/stays.h"
#include "collector/store/nodes.h"

namespace gpuinv::collector {

// The time from one entry to the next, in which one snapshot held.
struct SnapshotSpan {
  Timestamp since = 0;
  std::int64_t snapshot = 0;  // The ids of rows. Both are 0 while the node was not in the fleet.
  std::int64_t models = 0;
  // These two are of the last entry of reports by then.
  Timestamp last_report = 0;
  Timestamp delay = 0;  // How long its first report took to arrive.
};

struct NodeIndex {
  std::shared_ptr<const NodeRecord> record;
  std::optional<Heartbeat> heartbeat;  // The last, without its values.
  std::vector<SnapshotSpan> spans;     // These two have the oldest first.
  std::vector<Period> silences;
  std::vector<Period> annotated_periods;  // Times with an acknowledgement or a collector's finding.
  std::vector<std::pair<std::string, Period>> cards_elsewhere;  // While the node still listed them.
  std::vector<Failure> failures;

  // When its latest report arrived.
  Timestamp last_seen() const { return heartbeat ? heartbeat->arrived : record->last_seen; }
};

// Reads the index of each of these nodes.
void for_each_node_index(Database& database, std::span<const NodeId> nodes,
                         const std::function<void(const NodeIndex&)>& visit);

}  // namespace gpuinv::collector
