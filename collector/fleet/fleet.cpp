#include "collector/fleet/fleet.h"

namespace gpuinv::collector {

void Fleet::put(const NodeSummary& node) {
  auto copy = std::make_shared<const NodeSummary>(node);  // A copy has no spare capacity.
  const std::lock_guard lock(mutex_);
  nodes_[node.hostname] = std::move(copy);
}

void Fleet::remove(const std::string& hostname) {
  const std::lock_guard lock(mutex_);
  nodes_.erase(hostname);
}

Snapshot Fleet::snapshot() const {
  Snapshot snapshot{.stale_before = now_stamp() - stale_after_ / std::chrono::seconds(1)};
  const std::lock_guard lock(mutex_);
  snapshot.nodes.reserve(nodes_.size());
  for (const auto& entry : nodes_) snapshot.nodes.push_back(entry.second);
  return snapshot;
}

Timestamp now_stamp() { return current_time().time_since_epoch().count(); }

std::string format_stamp(Timestamp time) { return format_time(Time(std::chrono::seconds(time))); }

}  // namespace gpuinv::collector
