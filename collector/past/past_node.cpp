#include "collector/past/past_node.h"

#include "collector/history/stays.h"
#include "collector/ingest/acknowledge.h"
#include "collector/ingest/timeline.h"
#include "collector/store/acknowledgements.h"
#include "collector/store/entries.h"
#include "collector/store/events.h"
#include "collector/store/incidents.h"

namespace gpuinv::collector {
namespace {

// Only the first and the last of a run of alike reports are kept.
Timestamp last_seen_by(Database& database, const Entry& report, const Snapshot& past,
                       const NodeSummary* present) {
  const Timestamp patience = past.now - past.stale_before;
  if (const auto since = silent_since(database, report.node_id, past.now))
    return *since - patience - 1;
  if (!report.replaced && present != nullptr) return std::min(present->last_seen, past.now);
  // Between old files that were posted later, nobody was listening.
  const bool came_promptly = report.arrived - report.first.at <= patience;
  return came_promptly ? std::min(report.last.at, past.now) : past.now;
}

// Those that other nodes had shown since this one's last report.
CardIds cards_elsewhere(Database& database, NodeId node, const Memory& memory,
                        const Snapshot& past) {
  constexpr std::int64_t kMostSightings = 1000;
  const std::chrono::seconds patience(past.now - past.stale_before);
  CardIds cards;
  for (const KnownCard& known : memory.cards) {
    const Card& card = known.in_slot();
    if (!card.travels() || is_undisputed(database, card.id, node)) continue;
    const auto stays =
        stays_of(sightings_of(database, card.id, std::nullopt, kMostSightings), patience);
    const bool is_here = std::ranges::any_of(stays, [&](const Stay& stay) {
      return stay.sighting.node_id == node && stay.sighting.since.at <= past.now &&
             stay.until.value_or(past.now + 1) > past.now;
    });
    if (!is_here) cards.insert(card.id);
  }
  return cards;
}

}  // namespace

Snapshot empty_past(Timestamp time, Duration stale_after) {
  return {.now = time, .stale_before = time - seconds_in(stale_after), .is_past = true};
}

std::shared_ptr<NodeSummary> node_after(Database& database, const Entry& entry,
                                        const Snapshot& past,
                                        const std::shared_ptr<const NodeSummary>& present) {
  const NodeId id = entry.node_id;
  const auto report = entry.kind == EntryKind::report
                          ? entry
                          : last_report(database, id, entry.position.value_or(0));
  const auto seen = report ? load_observation(database, report->id) : std::nullopt;
  const auto memory =
      entry.position ? load_memory(database, entry.id) : replay_entry(database, entry).memory;
  if (!report || !seen || !memory || !memory->hostname) return nullptr;

  NodeSummary node{.id = id, .hostname = *memory->hostname};
  node.last_seen = last_seen_by(database, *report, past, present.get());
  node.first_seen = present ? present->first_seen : entries_from(database, id, 1).front().first.at;
  node.collected_at = format_stamp(node.last_seen);
  auto open = all_incidents(database, {.node = {{id}}, .since = past.now + 1, .until = past.now});
  std::vector<Complaint> raised;
  for (const Incident& incident : open) {
    if (!incident.source.entry) raised.push_back(incident.finding);
  }
  summarize(node, *seen, *memory, raised,
            node.last_seen < past.now ? cards_elsewhere(database, id, *memory, past) : CardIds());
  const auto acknowledgements = acknowledgements_of(database, id, past.now);
  if (!acknowledgements.empty()) node.coverage = coverage_of(database, acknowledgements, open);
  return std::make_shared<NodeSummary>(node);
}

Step replay_entry(Database& database, const Entry& entry) {
  Step step{entry.id, entry.first, entry.first, entry.boot_id};
  if (const auto before = last_entry(database, entry.node_id, entry.position.value_or(0))) {
    step.memory = load_memory(database, before->id).value_or(Memory());
  }
  if (const auto seen = load_observation(database, entry.id)) fold_report(step, *seen);
  return step;
}

}  // namespace gpuinv::collector
