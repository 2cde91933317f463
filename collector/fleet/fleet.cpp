#include "collector/fleet/fleet.h"

#include "collector/store/nodes.h"
#include "collector/store/pulses.h"

namespace gpuinv::collector {

std::vector<NodeId> Fleet::catch_up(Database& database) {
  const std::lock_guard turn(catching_up_);
  if (last_revision(database) < revision_) start_over(database);
  // Read first and applied last, so that each finds its base however the commits fall.
  std::vector<Pulse> pulses;
  const std::int64_t last_pulse = for_each_pulse_since(
      database, last_pulse_, [&](const Pulse& pulse) { pulses.push_back(pulse); });
  std::vector<NodeId> damaged;
  revision_ = for_each_node_since(database, revision_, [&](NodeRecord node) {
    if (node.is_listed && !node.summary) damaged.push_back(node.id);
    if (node.summary) node.summary->models = models_.share(node.summary->models);
    // A copy has no spare capacity.
    put(node.id, node.summary ? std::make_shared<const NodeSummary>(*node.summary) : nullptr);
  });
  for (const Pulse& pulse : pulses) apply(pulse);
  last_pulse_ = last_pulse;
  return damaged;
}

// The database was restored, or a replica that was behind has taken over.
void Fleet::start_over(Database& database) {
  const std::vector<NodeId> kept = all_nodes(database);
  std::vector<NodeId> lost;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& node : by_id_) {
      if (!std::ranges::binary_search(kept, node.first)) lost.push_back(node.first);
    }
  }
  for (const NodeId node : lost) put(node, nullptr);
  revision_ = last_pulse_ = 0;
}

void Fleet::apply(const Pulse& pulse) {
  const std::lock_guard lock(mutex_);
  const auto found = by_id_.find(pulse.node);
  if (found == by_id_.end()) return;
  const std::optional<Base>& base = found->second->base;
  if (!base || base->mark != pulse.base.mark || base->report_id == pulse.base.report_id) return;
  const auto age = [](const Moment& moment) { return std::pair(moment.uptime_ms, moment.rank); };
  if (age(pulse.base.moment) < age(base->moment)) return;
  auto node = std::make_shared<NodeSummary>(*found->second);
  node->base = pulse.base;
  node->last_seen = pulse.arrived;
  node->collected_at = pulse.collected_at;
  nodes_[node->hostname] = found->second = node;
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
