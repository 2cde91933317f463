#pragma once

// The fleet as queries see it. The past is made by node_at() when it is asked for. The present is
// what that gives for kNow, and is kept until the node changes.

#include <memory>
#include <mutex>
#include <set>
#include <unordered_map>

#include "collector/query/losses.h"
#include "collector/query/node_at.h"

namespace gpuinv::collector {

// The nodes at one time, now or in the past. They stay as they are while reports come in.
struct FleetView {
  std::vector<SharedNode> nodes;  // By host name.
  Timestamp now = 0;
  Timestamp stale_before = 0;

  bool is_stale(const NodeSummary& node) const { return node.last_heard < stale_before; }
  NodeState state_of(const NodeSummary& node) const {
    return is_stale(node) ? NodeState::stale : node.snapshot->state;
  }
  // What a silent node last said of its devices no longer holds.
  State state_of(const NodeSummary& node, const DeviceSummary& device) const {
    return is_stale(node) ? State::unknown : device.state;
  }
  bool is_usable(const NodeSummary& node, const DeviceSummary& device) const {
    return device.is_offered && !is_stale(node) && !is_out_of_service(node.snapshot->service);
  }

  // From 0, for a critical fault that nobody has acknowledged, to kCalm.
  static constexpr int kCalm = 4;
  int urgency_of(const NodeSummary& node) const;
  bool needs_attention(const NodeSummary& node) const { return urgency_of(node) < kCalm; }
  bool is_acknowledged(const NodeSummary& node) const {
    return node.coverage.has_acknowledgement && !needs_attention(node);
  }
};

// Thread-safe.
class Fleet {
 public:
  // The past is read through a connection of its own, so that no other query waits for it.
  explicit Fleet(std::unique_ptr<Database> database) : reader_(std::move(database)) {}

  // Takes in what was saved since the last call. Returns the nodes whose snapshot is damaged.
  std::vector<NodeId> catch_up(Database& database);

  FleetView view(Duration stale_after, Timestamp time = kNow) const;
  // The same for a slow reader, who should not keep the whole fleet in memory. Each call gives a
  // few more nodes, in the order of today's names, and none at the end.
  std::function<FleetView()> in_parts(Duration stale_after, Timestamp time) const;
  // A view of that node alone, which is empty if the node was not in the fleet.
  FleetView view_of(NodeId node, Duration stale_after, Timestamp time = kNow) const;
  // The entry's node, at the moment when that state began.
  FleetView view_of(const Entry& state, Duration stale_after) const;

  // Null if the node is not in the fleet.
  SharedNode find(NodeId node) const { return known(node)->present; }
  std::shared_ptr<const NodeIndex> index_of(NodeId node) const;
  // Some stale nodes that have no event node_silent yet.
  std::vector<NodeId> newly_silent(Duration stale_after, std::size_t most) const;
  Losses losses(Period period, std::size_t most_offenders) const;

 private:
  struct KnownNode {
    NodeIndex index;
    SharedNode present;
  };
  using Known = std::shared_ptr<const KnownNode>;
  struct ByName {
    bool operator()(const Known& one, const Known& other) const;
  };

  FleetView view_of(const std::vector<Known>& nodes, Duration stale_after, Timestamp time) const;
  Known known(NodeId node) const;
  std::vector<Known> all_known(const Known& after = {}, std::size_t most = SIZE_MAX) const;
  void put(NodeId id, Known node);

  mutable Reader reader_;
  mutable SnapshotCache snapshots_;
  mutable std::mutex mutex_;  // Guards these two.
  std::unordered_map<NodeId, Known> by_id_;
  std::set<Known, ByName> by_name_;
  std::mutex catching_up_;      // Guards the rest.
  std::int64_t revision_ = -1;  // A node that is known only from 0.1.0's events has 0.
  std::int64_t last_heartbeat_ = 0;
};

}  // namespace gpuinv::collector
