#include "collector/query/node_at.h"

#include <nlohmann/json.hpp>

#include "collector/store/entries.h"
#include "collector/store/incidents.h"
#include "collector/store/placements.h"
#include "inventory/moving.h"
#include "net/gzip.h"

namespace gpuinv::collector {
namespace {

// The last of these that had begun by then, or null.
template <class Item>
const Item* last_begun(const std::vector<Item>& items, Timestamp Item::*start, Timestamp time) {
  const auto found = std::find_if(items.rbegin(), items.rend(),
                                  [&](const Item& one) { return one.*start <= time; });
  return found == items.rend() ? nullptr : &*found;
}

// Of a run of alike reports only the first and the last are kept, and those around a silence. So a
// node can be last seen long before the time in question without having been silent.
void set_times(NodeSummary& node, const NodeIndex& index, const SnapshotSpan& span, Timestamp time,
               Timestamp patience) {
  const NodeRecord& record = *index.record;
  const SnapshotSpan& first = index.spans.empty() ? span : index.spans.front();
  const bool is_latest = record.is_listed && !index.spans.empty() &&
                         span.last_report == index.spans.back().last_report;
  const Timestamp last_report =
      is_latest && index.heartbeat ? index.heartbeat->moment.at : span.last_report;
  const Period* silence = last_begun(index.silences, &Period::from, time);
  const bool is_silent = silence != nullptr && silence->holds(time);

  node.first_seen = record.is_listed ? std::min(first.since, record.first_seen) : first.since;
  node.last_seen = last_report <= time ? last_report : span.since;
  if (last_report > time && silence != nullptr) {
    node.last_seen = std::max(span.since, is_silent ? silence->from - patience : silence->to);
  }
  node.collected_at = format_stamp(node.last_seen);
  // Old files that were posted later have gaps between them, which do not mean that the node was
  // silent.
  node.last_heard = is_latest ? index.last_seen() : span.delay <= patience ? last_report : time;
  if (is_silent && time != kNow) node.last_heard = 0;
}

// Of the latest report more is kept than of any other: when it arrived, what it means for Slurm,
// and the words of its problem, whose numbers may have moved since its run began.
void add_latest_report(NodeSummary& node, const NodeIndex& index) {
  const NodeRecord& record = *index.record;
  const NodeDetails& details = record.details;
  node.first_seen = record.first_seen;
  node.last_seen = index.last_seen();
  node.collected_at = index.heartbeat ? index.heartbeat->collected_at : details.collected_at;
  if (details.slurm) node.slurm = {index.record, &*details.slurm};
  node.slurm_error = details.slurm_error;
  if (node.snapshot->problem == record.health.problem) return;
  auto reworded = std::make_shared<Snapshot>(*node.snapshot);
  reworded->problem = record.health.problem;
  node.snapshot = std::move(reworded);
}

// An incident's row has the worst that it ever became. The node's state at that time has what it
// was then.
void take_back_to(Database& database, Timestamp time, std::vector<Incident>& incidents) {
  if (incidents.empty()) return;
  for (const OpenIncident& open : state_at(database, incidents.front().node_id, time).incidents) {
    const Incident& then = open.incident;
    for (Incident& incident : incidents) {
      if (incident.key.subject != then.key.subject || incident.revision() == then.revision())
        continue;
      incident.finding = then.finding;
      incident.further_faults = then.further_faults;
    }
  }
}

Coverage coverage_at(Database& database, NodeId node, std::vector<Incident> open, Timestamp time) {
  Coverage coverage;
  std::set<std::pair<std::int64_t, int>> covered;
  for (const Acknowledgement& one : acknowledgements_of(database, node, time)) {
    coverage.has_acknowledgement = true;
    coverage.covers_absence |= one.still_covers_absence();
    if (one.until) coverage.until = std::min(*one.until, coverage.until.value_or(*one.until));
    for (const auto& revision : revisions_covered_by(database, one)) covered.insert(revision);
  }
  if (!coverage.has_acknowledgement) return coverage;
  const auto is_covered = [&](const Incident& one) {
    return covered.contains({one.id, one.revision()});
  };
  // What is still covered, or still an info, has not changed since. So most states need not be
  // read.
  std::erase_if(open, [&](const Incident& one) { return is_covered(one) || one.revision() == 0; });
  take_back_to(database, time, open);
  for (const Incident& incident : open) {
    const StoredFinding& finding = incident.finding;
    const NodeState state =
        parse_enum<NodeState>(name_of(finding.severity)).value_or(NodeState::ok);
    if (state <= coverage.uncovered.state || is_covered(incident)) continue;
    const OptionalText& address = incident.affected.address;
    const bool lacks_address = address && !finding.message.starts_with(*address);
    coverage.uncovered = {state, clip((lacks_address ? *address + ": " : "") + finding.message)};
  }
  return coverage;
}

// Adds to a node's snapshot and models what its own reports do not say.
SharedNode completed(Database& database, NodeSummary node, const NodeIndex& index,
                     const SnapshotSpan& span, Timestamp time, Duration stale_after) {
  const NodeRecord& record = *index.record;
  node.id = record.id;
  // A name that has only changed its case is still written as it was at first.
  const std::string& name = node.snapshot->hostname;
  node.hostname =
      name != record.hostname && differs(name, record.hostname) ? name : record.hostname;
  set_times(node, index, span, time, seconds_in(stale_after));
  std::vector<StoredFinding> raised;
  if (std::ranges::any_of(index.annotated_periods,
                          [&](const Period& one) { return one.holds(time); })) {
    auto open = all_incidents(database, {.node = {{node.id}}, .since = time + 1, .until = time});
    for (const Incident& incident : open) {
      if (!incident.key.entry) raised.push_back(incident.finding);
    }
    node.coverage = coverage_at(database, node.id, std::move(open), time);
  }
  CardIds elsewhere;
  for (const auto& [card, period] : index.cards_elsewhere) {
    if (period.holds(time)) elsewhere.insert(card);
  }
  add_fleet_findings(node, raised, elsewhere);
  if (time == kNow) add_latest_report(node, index);
  return std::make_shared<const NodeSummary>(std::move(node));
}

// Of a run of alike reports only one is kept whole, and its readings may have been made long after
// the time in question. This leaves only what the run's first report is known to have had too.
void forget_readings(Json& inventory, const Entry& entry) {
  const Json readings = moving_values(inventory);
  for (const auto& [path, value] : readings.items()) {
    const Json::json_pointer pointer(path);
    Json& owner = inventory.at(pointer.parent_pointer());
    if (is_mere_reading(path, nullptr)) {
      inventory[pointer] = nullptr;
    } else if (value.is_array() && path != "/faults") {
      inventory[pointer] = Json::array();
    } else if (value.is_number() && owner.is_object() && is_mere_reading(path, value)) {
      owner.erase(pointer.back());
    }
  }
  inventory["collected_at"] = format_stamp(entry.first.at);
  if (entry.report_id) inventory["report_id"] = *entry.report_id;
  if (entry.first.uptime_ms) inventory["node"]["uptime_ms"] = *entry.first.uptime_ms;
}

void forget_faults_after(Json& inventory, Timestamp time) {
  const auto is_later = [&](const Json& fault, const char* key) {
    const Json stamp = fault.value(key, Json());
    return stamp.is_string() && parse_stamp(stamp.get<std::string>()) > time;
  };
  const auto faults = inventory.find("faults");
  if (faults == inventory.end() || !faults->is_array()) return;
  std::erase_if(faults->get_ref<Json::array_t&>(),
                [&](const Json& fault) { return is_later(fault, "time"); });
  for (Json& fault : *faults) {
    if (!is_later(fault, "last_time")) continue;
    fault.update(
        {{"last_time", fault.value("time", Json())}, {"count", 1}, {"occurrences", nullptr}});
  }
}

}  // namespace

template <class Part>
std::shared_ptr<const Part> SnapshotCache::load(Database& database, std::int64_t id) {
  std::unique_lock lock(mutex_);
  if (auto known = parts_[id].lock()) return std::static_pointer_cast<const Part>(known);
  lock.unlock();
  const auto read = load_snapshot<Part>(database, id);
  if (!read) return nullptr;
  // With make_shared, the weak pointer would keep its memory. A copy has no spare capacity.
  std::shared_ptr<const Part> part = std::make_unique<const Part>(*read);
  lock.lock();
  parts_[id] = part;
  return part;
}

void SnapshotCache::clear() {
  const std::lock_guard lock(mutex_);
  parts_.clear();
}

SharedNode node_at(Database& database, SnapshotCache& snapshots, const NodeIndex& index,
                   Timestamp time, Duration stale_after) {
  const SnapshotSpan* span = last_begun(index.spans, &SnapshotSpan::since, time);
  if (span == nullptr || span->snapshot == 0) return nullptr;
  NodeSummary node{.snapshot = snapshots.load<Snapshot>(database, span->snapshot),
                   .models = snapshots.load<std::vector<DeviceModel>>(database, span->models)};
  if (!node.snapshot || !node.models) return nullptr;
  return completed(database, std::move(node), index, *span, time, stale_after);
}

SharedNode node_after(Database& database, const Entry& entry, const NodeIndex& index,
                      Duration stale_after) {
  const auto seen = load_observation(database, entry.id);
  if (!seen || !index.record) return nullptr;
  NodeSummary node;
  take_snapshot(node, *seen, replay_entry(database, entry).state);
  const SnapshotSpan span{.since = entry.first.at,
                          .last_report = entry.last.at,
                          .delay = entry.arrived - entry.first.at};
  return completed(database, std::move(node), index, span, span.since, stale_after);
}

std::optional<Entry> report_at(Database& database, NodeId node, Timestamp time) {
  const auto entry = entry_at(database, node, time);
  if (!entry || entry->kind == EntryKind::retirement) return std::nullopt;
  return last_report(database, node, entry->position.value_or(0) + 1);
}

OptionalText inventory_at(Database& database, const Entry& entry, Timestamp time) {
  const auto stored = load_stored_report(database, entry);
  if (!stored) return std::nullopt;
  std::string posted = gunzip(stored->body);
  if (!stored->moved && entry.last.at <= time) return posted;
  Json inventory = parse_json(posted);
  if (stored->moved && stored->moved_at <= time) {
    set_values(inventory, parse_json(gunzip(*stored->moved)));
  } else if (entry.last.at > time && entry.report_id != inventory.value("report_id", "")) {
    forget_readings(inventory, entry);
    forget_faults_after(inventory, time);
  }
  return inventory.dump();
}

}  // namespace gpuinv::collector
