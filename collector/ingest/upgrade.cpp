#include "collector/ingest/upgrade.h"

#include <spdlog/spdlog.h>

#include "base/find.h"
#include "base/text.h"
#include "collector/ingest/publish.h"
#include "collector/store/events.h"
#include "collector/store/layout.h"

namespace gpuinv::collector {
namespace {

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

// Adds what 0.2.0 did not take from the reports, as far as those are still stored. The findings
// stay, since some came from the collector's profiles.
void complete_observations(Database& database, NodeId node) {
  ClearedCards cleared;
  std::vector<CardErrors> errors;
  for (const Entry& entry : entries_from(database, node, 0)) {
    auto seen =
        entry.kind == EntryKind::report ? load_observation(database, entry.id) : std::nullopt;
    if (!seen) continue;
    if (const auto inventory = load_inventory(database, entry.id)) {
      keep_highest(errors, errors_in(*inventory));
      save_faults(database, node, all_faults_in(*inventory), entry.last);
      complete_observation(*seen, *inventory);
    }
    cleared.note(entry, *seen);
    attach(database, entry.id, Attachment::observation, pack(*seen));
  }
  save_error_counts(database, node, errors);
}

struct UnnamedCover {
  std::int64_t acknowledgement = 0;
  Timestamp made_at = 0;
  std::string code;
  std::string severity;
  OptionalText address;
};

// An incident that named no card, or only its address, may now be several or a part of another.
std::vector<UnnamedCover> covers_of_unnamed(Database& database, NodeId node) {
  Rows rows = database.query(
      "SELECT acknowledgement_id, made_at, incidents.code, covers.severity, address FROM incidents "
      "JOIN covers ON incident_id = incidents.id JOIN acknowledgements AS made ON made.id = "
      "acknowledgement_id WHERE incidents.node_id = ? AND (incidents.device LIKE 'pci-%' OR "
      "(incidents.device IS NULL AND incidents.code = 'device_missing'))",
      node);
  std::vector<UnnamedCover> covers;
  for (UnnamedCover row;
       rows.next(row.acknowledgement, row.made_at, row.code, row.severity, row.address);) {
    covers.push_back(row);
  }
  return covers;
}

void cover_again(Database& database, NodeId node, const UnnamedCover& cover) {
  database.run(
      "INSERT INTO covers (incident_id, acknowledgement_id, severity) SELECT id, ?1, ?2 FROM "
      "incidents WHERE node_id = ?3 AND code = ?4 AND started_at <= ?5 AND coalesce(ended_at, ?5) "
      ">= ?5 AND coalesce(address, '') = coalesce(?6, address, '') ON CONFLICT DO NOTHING",
      cover.acknowledgement, cover.severity, node, cover.code, cover.made_at, cover.address);
}

// 0.2.0 did not count the faults that joined an incident, and its acknowledgements covered them.
void cover_further_faults(Database& database, NodeId node) {
  database.run(
      "UPDATE covers SET further_faults = (SELECT further_faults FROM incidents WHERE id = "
      "incident_id) WHERE incident_id IN (SELECT id FROM incidents WHERE node_id = ?)",
      node);
}

// Placements that came from 0.1.0 have no entry, so the fold does not add them to the search.
void make_inherited_cards_searchable(Database& database) {
  Rows rows = database.query(
      "SELECT node_id, device, travels, serial FROM placements WHERE entry_id IS NULL");
  CardLabel card;
  for (NodeId node = 0; rows.next(node, card.id, card.travels, card.serial);) {
    make_searchable(database, node, card);
  }
}

void derive_version_2_again(Database& database, const Config& config) {
  alter_tables_of_version_2(database);
  make_inherited_cards_searchable(database);
  const Transaction transaction{database, arrival_now(), config.server.stale_after};
  const std::vector<NodeId> nodes = all_nodes(database);
  spdlog::info("bringing the database up to date, for {}", count_of(nodes.size(), "node"));
  // All timelines come first, because what one node shows depends on where its cards have gone.
  std::map<NodeId, CardIds> touched;
  for (const NodeId id : nodes) {
    load_node(database, id);  // This adds its last heartbeat to its last entry.
    const std::vector<UnnamedCover> covers = covers_of_unnamed(database, id);
    complete_observations(database, id);
    Timeline timeline(transaction, id);
    timeline.refold(0);
    touched[id] = std::move(timeline.touched);
    for (const UnnamedCover& cover : covers) cover_again(database, id, cover);
    cover_further_faults(database, id);
  }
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
