#include "collector/fleet/fleet.h"

#include "collector/store/nodes.h"

namespace gpuinv::collector {

std::vector<NodeId> Fleet::catch_up(Database& database) {
  std::vector<NodeId> damaged;
  revision_ = for_each_node_since(database, revision_, [&](NodeRecord node) {
    if (node.is_listed && !node.summary) damaged.push_back(node.id);
    // A copy has no spare capacity.
    put(node.id, node.summary ? std::make_shared<const NodeSummary>(*node.summary) : nullptr);
  });
  return damaged;
}

void Fleet::put(NodeId node, std::shared_ptr<const NodeSummary> summary) {
  const std::lock_guard lock(mutex_);
  if (const auto old = by_id_.extract(node)) {
    const auto listed = nodes_.find(old.mapped()->hostname);
    if (listed != nodes_.end() && listed->second == old.mapped()) nodes_.erase(listed);
  }
  if (!summary) return;
  nodes_[summary->hostname] = summary;
  by_id_[node] = std::move(summary);
}

Snapshot Fleet::snapshot(Duration stale_after, const std::string& after, std::size_t most) const {
  Snapshot snapshot{.stale_before = now_stamp() - seconds_in(stale_after)};
  const std::lock_guard lock(mutex_);
  snapshot.nodes.reserve(std::min(most, nodes_.size()));
  for (auto at = nodes_.upper_bound(after); at != nodes_.end() && most-- > 0; ++at) {
    snapshot.nodes.push_back(at->second);
  }
  return snapshot;
}

Snapshot Fleet::snapshot_of(NodeId node, Duration stale_after) const {
  Snapshot one = snapshot(stale_after, {}, 0);
  const std::lock_guard lock(mutex_);
  if (const auto found = by_id_.find(node); found != by_id_.end()) one.nodes = {found->second};
  return one;
}

std::vector<NodeId> Fleet::newly_silent(Duration stale_after, std::size_t most) const {
  const Snapshot clock = snapshot(stale_after, {}, 0);
  std::vector<NodeId> silent;
  const std::lock_guard lock(mutex_);
  for (const auto& [id, node] : by_id_) {
    if (clock.is_stale(*node) && !node->is_silent && silent.size() < most) silent.push_back(id);
  }
  return silent;
}

}  // namespace gpuinv::collector
