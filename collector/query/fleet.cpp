#include "collector/query/fleet.h"

#include "base/hostlist.h"
#include "collector/store/entries.h"
#include "collector/store/nodes.h"

namespace gpuinv::collector {
namespace {

FleetView empty_view(Duration stale_after, Timestamp time) {
  const Timestamp now = time == kNow ? now_stamp() : time;
  return {.now = now, .stale_before = now - seconds_in(stale_after)};
}

}  // namespace

int FleetView::urgency_of(const NodeSummary& node) const {
  const Coverage& coverage = node.coverage;
  const bool is_covered = coverage.has_acknowledgement && coverage.until.value_or(now + 1) > now;
  const NodeState fault = is_covered ? coverage.uncovered.state : node.snapshot->state;
  if (fault == NodeState::critical) return 0;
  if (fault == NodeState::warning) return 1;
  if (is_covered && coverage.covers_absence) return kCalm;
  if (is_stale(node)) return 2;
  return node.snapshot->state == NodeState::unknown ? 3 : kCalm;
}

bool Fleet::ByName::operator()(const Known& one, const Known& other) const {
  const NodeRecord& first = *one->index.record;
  const NodeRecord& second = *other->index.record;
  return first.hostname == second.hostname ? first.id < second.id
                                           : HostOrder()(first.hostname, second.hostname);
}

std::vector<NodeId> Fleet::catch_up(Database& database) {
  const std::lock_guard turn(catching_up_);
  // The database was restored, or a replica that was behind has taken over.
  if (last_revision(database) < revision_) {
    const std::vector<NodeId> kept = all_nodes(database);
    for (const Known& node : all_known()) {
      const NodeId id = node->index.record->id;
      if (!std::ranges::binary_search(kept, id)) put(id, nullptr);
    }
    snapshots_.clear();
    revision_ = last_heartbeat_ = -1;
  }
  std::vector<NodeId> damaged;
  const auto take = [&](const NodeIndex& index) {
    auto node = std::make_shared<KnownNode>(KnownNode{index});
    try {
      node->present = node_at(database, snapshots_, index, kNow, {});
    } catch (const DamagedSnapshot&) {
      damaged.push_back(index.record->id);
    }
    put(index.record->id, std::move(node));
  };
  std::int64_t revision = revision_;
  std::vector<NodeId> saved = nodes_saved_since(database, revision);
  std::ranges::sort(saved);
  for_each_node_index(database, saved, take);
  revision_ = revision;

  // A heartbeat whose base is not here yet is read again with its node.
  for (const auto& heartbeat :
       select_heartbeats(database, {"id > ? ORDER BY id", last_heartbeat_})) {
    NodeIndex index = *index_of(heartbeat.node);
    const auto last = std::exchange(index.heartbeat, heartbeat);
    if (last && last->mark == heartbeat.mark && last->report_id != heartbeat.report_id) take(index);
    last_heartbeat_ = heartbeat.id;
  }
  return damaged;
}

void Fleet::put(NodeId id, Known node) {
  const std::lock_guard lock(mutex_);
  if (const auto old = by_id_.extract(id)) by_name_.erase(old.mapped());
  if (!node) return;
  by_name_.insert(node);
  by_id_[id] = std::move(node);
}

Fleet::Known Fleet::known(NodeId node) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_id_.find(node);
  return found != by_id_.end() ? found->second : std::make_shared<const KnownNode>();
}

std::vector<Fleet::Known> Fleet::all_known(const Known& after, std::size_t most) const {
  std::vector<Known> all;
  const std::lock_guard lock(mutex_);
  auto next = after ? by_name_.upper_bound(after) : by_name_.begin();
  while (next != by_name_.end() && all.size() < most) all.push_back(*next++);
  return all;
}

std::shared_ptr<const NodeIndex> Fleet::index_of(NodeId node) const {
  const Known found = known(node);
  return {found, &found->index};
}

FleetView Fleet::view_of(const std::vector<Known>& nodes, Duration stale_after,
                         Timestamp time) const {
  FleetView view = empty_view(stale_after, time);
  for (const Known& node : nodes) {
    const auto read = [&](Database& database) {
      return node_at(database, snapshots_, node->index, time, stale_after);
    };
    if (SharedNode one = time == kNow ? node->present : reader_.read(read))
      view.nodes.push_back(std::move(one));
  }
  // They are in the order of today's names.
  if (time != kNow && !std::ranges::is_sorted(view.nodes, HostOrder(), &NodeSummary::hostname)) {
    std::ranges::stable_sort(view.nodes, HostOrder(), &NodeSummary::hostname);
  }
  return view;
}

FleetView Fleet::view(Duration stale_after, Timestamp time) const {
  return view_of(all_known(), stale_after, time);
}

std::function<FleetView()> Fleet::in_parts(Duration stale_after, Timestamp time) const {
  constexpr std::size_t kAtOnce = 16;
  return [this, stale_after, time, last = Known()]() mutable {
    for (;;) {
      const std::vector<Known> nodes = all_known(last, kAtOnce);
      if (!nodes.empty()) last = nodes.back();
      FleetView part = view_of(nodes, stale_after, time);
      if (nodes.empty() || !part.nodes.empty()) return part;
    }
  };
}

FleetView Fleet::view_of(NodeId node, Duration stale_after, Timestamp time) const {
  return view_of(std::vector{known(node)}, stale_after, time);
}

FleetView Fleet::view_of(const Entry& state, Duration stale_after) const {
  FleetView view = empty_view(stale_after, state.first.at);
  const auto read = [&](Database& database) {
    return node_after(database, state, *index_of(state.node_id), stale_after);
  };
  if (SharedNode node = reader_.read(read)) view.nodes = {std::move(node)};
  return view;
}

std::vector<NodeId> Fleet::newly_silent(Duration stale_after, std::size_t most) const {
  const FleetView clock = empty_view(stale_after, kNow);
  std::vector<NodeId> silent;
  const std::lock_guard lock(mutex_);
  for (const auto& [id, node] : by_id_) {
    if (!node->present || !clock.is_stale(*node->present) || silent.size() == most) continue;
    const auto is_open = [](const Period& silence) { return silence.holds(kNow); };
    if (std::ranges::none_of(node->index.silences, is_open)) silent.push_back(id);
  }
  return silent;
}

Losses Fleet::losses(Period period, std::size_t most_offenders) const {
  const std::vector<Known> nodes = all_known();
  std::vector<const Failure*> failures;
  for (const Known& node : nodes) {
    for (const Failure& failure : node->index.failures) {
      if (failure.started_at < period.to && failure.ended_at.value_or(period.from) >= period.from) {
        failures.push_back(&failure);
      }
    }
  }
  return losses_in(failures, period, now_stamp(), most_offenders);
}

}  // namespace gpuinv::collector
