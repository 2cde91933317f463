#include "collector/ingest/upgrade.h"

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "collector/ingest/publish.h"
#include "collector/store/events.h"
#include "collector/store/layout.h"

namespace gpuinv::collector {
namespace {

// Gives the tables of 0.2.0 today's names and columns. What is dropped here is derived again.
constexpr const char* kFromVersion2 = R"(
  ALTER TABLE nodes RENAME COLUMN ledger TO recent_reports;
  ALTER TABLE nodes RENAME COLUMN summary TO details;
  ALTER TABLE nodes DROP COLUMN mark;
  ALTER TABLE entries RENAME COLUMN portrait_id TO snapshot_id;
  ALTER TABLE receivers RENAME COLUMN mailbox TO packed;
  ALTER TABLE pulses RENAME TO heartbeats;
  DROP INDEX sightings_of_source; DROP INDEX sightings_of_device;
  DROP INDEX sightings_of_serial; DROP INDEX disputed_sightings;
  ALTER TABLE sightings RENAME TO placements;
  ALTER TABLE placements RENAME COLUMN claim TO ownership;
  ALTER TABLE placements ADD COLUMN lapsed_at BIGINT;
  DROP TABLE memories; DROP TABLE parts; DROP TABLE card_names; DROP TABLE event_tallies;
  DROP TABLE disputants; DROP INDEX IF EXISTS events_of_presence;
  ALTER TABLE incidents ADD COLUMN further_faults BIGINT NOT NULL DEFAULT 0;
  ALTER TABLE incidents ADD COLUMN reported_end BIGINT;
  ALTER TABLE incidents ADD COLUMN reported_outcome TEXT;
  ALTER TABLE incidents ADD COLUMN moved_at BIGINT;
  UPDATE incidents SET reported_end = ended_at, reported_outcome = outcome;
  INSERT INTO incidents
      (id, node_id, subject, code, severity, message, started_at, ended_at, outcome)
    SELECT -silence.id, silence.node_id, '', 'node_silent', 'critical', silence.message,
           silence.occurred_at, ending.occurred_at,
           CASE ending.kind WHEN 'node_returned' THEN 'recovered'
                            WHEN 'node_removed' THEN 'retired' END
    FROM events AS silence LEFT JOIN events AS ending ON ending.id =
      (SELECT min(id) FROM events WHERE node_id = silence.node_id AND id > silence.id
         AND kind || '' IN ('node_returned', 'node_removed'))
    WHERE silence.kind = 'node_silent';
  ALTER TABLE acknowledgements ADD COLUMN silent_since BIGINT;
  ALTER TABLE acknowledgements ADD COLUMN absence_ended_at BIGINT;
  ALTER TABLE covers ADD COLUMN further_faults BIGINT NOT NULL DEFAULT 0;
)";

// Placements that came from 0.1.0 have no entry, so the fold does not add them to the search.
constexpr const char* kSearchInherited =
    "INSERT INTO cards SELECT DISTINCT node_id, device, travels, lower(CASE travels WHEN 1 THEN "
    "device ELSE '' END || '\n' || coalesce(serial, '')) FROM placements "
    "WHERE entry_id IS NULL AND (travels = 1 OR serial IS NOT NULL)";

// An incident that named no card, or only its address, may be several after the upgrade, or a part
// of another. So what covered it is put aside, and then covers those.
constexpr const char* kPutCoversAside = R"(
  CREATE TABLE old_covers AS
    SELECT incidents.node_id, acknowledgement_id, made_at, incidents.code, covers.severity, address
    FROM incidents JOIN covers ON incident_id = incidents.id
      JOIN acknowledgements AS made ON made.id = acknowledgement_id
    WHERE incidents.device LIKE 'pci-%'
      OR (incidents.device IS NULL AND incidents.code = 'device_missing');
)";

constexpr const char* kCoverAgain = R"(
  INSERT INTO covers (incident_id, acknowledgement_id, severity)
    SELECT id, acknowledgement_id, old_covers.severity
    FROM old_covers JOIN incidents USING (node_id, code)
    WHERE made_at BETWEEN started_at AND coalesce(ended_at, made_at)
      AND (old_covers.address IS NULL OR old_covers.address = incidents.address)
    ON CONFLICT DO NOTHING;
  DROP TABLE old_covers;
  -- 0.2.0 did not count the faults that joined an incident, and its acknowledgements covered them.
  UPDATE covers SET further_faults = incidents.further_faults FROM incidents WHERE id = incident_id;
)";

// The agents of 0.2.0 do not say which cards were cleared: they only stop missing them. So a card
// counts as cleared where the node's memory of it can be seen to have lasted.
class ClearedCards {
 public:
  void note(const Entry& entry, Observation& seen) {
    const bool misses_unnamed = std::ranges::any_of(seen.findings, [](const StoredFinding& one) {
      return one.code == kCardMissing && !one.device;
    });
    const bool has_lasted = entry.boot_id == boot_id_ || misses_unnamed || !seen.vanished.empty();
    if (!seen.remembers || !has_lasted) remembered_.clear();
    boot_id_ = entry.boot_id;
    if (!seen.remembers) return;

    std::set<std::string> mentioned;
    for (const auto* cards : {&seen.cards, &seen.adapters, &seen.vanished}) {
      for (const ObservedCard& card : *cards) mentioned.insert(card.id);
    }
    for (const StoredFinding& finding : seen.findings)
      mentioned.insert(finding.device.value_or(""));
    if (!misses_unnamed && seen.broken_probes.empty()) {
      std::ranges::set_difference(std::exchange(remembered_, {}), mentioned,
                                  std::back_inserter(seen.meant_to_go));
    }
    remembered_.merge(mentioned);
  }

 private:
  OptionalText boot_id_;
  std::set<std::string> remembered_;
};

// Adds what 0.2.0 did not take from the reports, as far as those are still stored, and folds them.
// The findings stay, since some came from the collector's profiles. Returns the cards it touched.
CardIds derive_node_again(const Transaction& transaction, NodeId node) {
  Database& database = transaction.database;
  load_node(database, node);  // This adds its last heartbeat to its last entry.
  ClearedCards cleared;
  std::vector<std::tuple<Moment, std::vector<CardErrors>, std::vector<ListedFault>>> reports;
  for (const Entry& entry : entries_from(database, node, 0)) {
    auto seen =
        entry.kind == EntryKind::report ? load_observation(database, entry.id) : std::nullopt;
    if (!seen) continue;
    if (const auto inventory = load_inventory(database, entry.id)) {
      reports.emplace_back(entry.last, errors_in(*inventory), all_faults_in(*inventory));
      complete_observation(*seen, *inventory);
    }
    cleared.note(entry, *seen);
    attach(database, entry.id, Attachment::observation, pack(*seen));
  }
  Timeline timeline(transaction, node);
  timeline.refold(0);
  for (const auto& [moment, errors, faults] : reports) {
    save_error_counts(database, node, errors, moment);
    save_faults(database, node, faults, moment);
  }
  return timeline.touched;
}

void derive_version_2_again(Database& database, const Config& config) {
  database.script(kFromVersion2);
  database.script(kPutCoversAside);
  create_tables(database);
  database.script(kSearchInherited);
  const Transaction transaction{database, arrival_now(), config.server.stale_after};
  const std::vector<NodeId> nodes = all_nodes(database);
  spdlog::info("bringing the database up to date, for {}", count_of(nodes.size(), "node"));
  // All timelines come first, because what one node shows depends on where its cards have gone.
  std::map<NodeId, CardIds> touched;
  for (const NodeId id : nodes) touched[id] = derive_node_again(transaction, id);
  database.script(kCoverAgain);
  for (auto& [id, cards] : touched) {
    NodeRecord node = load_node(database, id);
    Timeline timeline(transaction, id);
    timeline.touched = std::move(cards);
    publish(transaction, node, timeline);
  }
}

}  // namespace

Upgrader upgrader_for(const Config& config) {
  return [&config](Database& database, std::int64_t version) {
    version == 1 ? replay_version_1(database, config) : derive_version_2_again(database, config);
  };
}

}  // namespace gpuinv::collector
