#include "collector/past/past_fleet.h"

#include "collector/past/past_node.h"
#include "collector/store/entries.h"
#include "collector/store/events.h"
#include "collector/store/nodes.h"

namespace gpuinv::collector {

Snapshot PastFleet::snapshot(Timestamp time, Duration stale_after) {
  const std::lock_guard lock(mutex_);
  used_ = std::chrono::steady_clock::now();
  // Where the database fails on the way, nothing is kept.
  std::optional<Snapshot> kept = std::exchange(kept_, std::nullopt);
  Snapshot past = empty_past(time, stale_after);
  std::set<NodeId> changed;
  const auto add = [&](const std::vector<NodeId>& nodes) {
    changed.insert(nodes.begin(), nodes.end());
  };
  if (kept && kept->now == time && kept->stale_before == past.stale_before) {
    past = std::move(*kept);
    add(nodes_saved_since(*database_, revision_));
  } else {
    // What memory has yet to take in counts as changed.
    revision_ = present_.revision();
    const Snapshot now = present_.snapshot(stale_after);
    past.nodes = now.nodes;
    for (const auto& node : now.nodes) {
      if (now.is_stale(*node)) changed.insert(node->id);  // Others may have its cards by now.
    }
    add(nodes_saved_since(*database_, revision_));
    add(nodes_changed_after(*database_, time));
    add(nodes_with_event_after(*database_, time));
  }
  read_again(past, changed);
  kept_ = past;
  return past;
}

void PastFleet::read_again(Snapshot& past, const std::set<NodeId>& nodes) {
  if (nodes.empty()) return;
  std::erase_if(past.nodes, [&](const auto& node) { return nodes.contains(node->id); });
  const auto unchanged = std::ssize(past.nodes);
  for (const NodeId id : nodes) {
    const auto entry = entry_at(*database_, id, past.now);
    auto node = entry ? node_after(*database_, *entry, past, present_.find(id)) : nullptr;
    if (!node) continue;
    node->models = models_.share(node->models);
    past.nodes.push_back(std::move(node));
  }
  const auto by_name = [](const auto& one, const auto& other) {
    return HostOrder()(one->hostname, other->hostname);
  };
  std::sort(past.nodes.begin() + unchanged, past.nodes.end(), by_name);
  std::inplace_merge(past.nodes.begin(), past.nodes.begin() + unchanged, past.nodes.end(), by_name);
}

void PastFleet::forget_if_idle() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock && std::chrono::steady_clock::now() > used_ + std::chrono::minutes(5)) kept_.reset();
}

}  // namespace gpuinv::collector
