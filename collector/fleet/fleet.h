#pragma once

#include <memory>
#include <mutex>

#include "collector/fleet/summary.h"

namespace gpuinv::collector {

// The fleet at one moment. It stays as it is while reports come in.
struct Snapshot {
  std::vector<std::shared_ptr<const NodeSummary>> nodes;  // By host name.
  Timestamp stale_before = 0;

  bool is_stale(const NodeSummary& node) const { return node.last_seen < stale_before; }
  NodeState state_of(const NodeSummary& node) const {
    return is_stale(node) ? NodeState::stale : node.reported_state;
  }
};

// The summaries that the database holds, in memory for queries. Thread-safe.
class Fleet {
 public:
  explicit Fleet(Duration stale_after) : stale_after_(stale_after) {}

  void put(const NodeSummary& node);
  void remove(const std::string& hostname);
  Snapshot snapshot() const;

 private:
  Duration stale_after_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const NodeSummary>> nodes_;
};

Timestamp now_stamp();
std::string format_stamp(Timestamp time);

}  // namespace gpuinv::collector
