// The upgrade from the database of release 0.1.0.

#include <spdlog/spdlog.h>

#include "base/find.h"
#include "base/text.h"
#include "collector/ingest/ingest.h"
#include "collector/ingest/publish.h"
#include "collector/ingest/upgrade.h"
#include "collector/store/incidents.h"
#include "collector/store/layout.h"

namespace gpuinv::collector {
namespace {

Moment moment_at(Timestamp time) { return {time, time * 1000}; }

class Replay {
 public:
  Replay(Database& database, const Config& config) : database_(database), config_(config) {}

  void run() {
    database_.script(R"(
      ALTER TABLE nodes RENAME TO old_nodes;
      ALTER TABLE placements RENAME TO old_placements;
      ALTER TABLE events RENAME TO old_events;
      DROP INDEX events_of_node; DROP INDEX events_of_kind;
      DROP INDEX events_of_device; DROP INDEX events_of_replaced;
      CREATE INDEX old_events_of_node ON old_events (node);
      CREATE INDEX old_placements_of_node ON old_placements (node);
      CREATE TABLE old_names (name TEXT PRIMARY KEY, node_id INTEGER NOT NULL))");
    create_tables(database_);
    save_number(database_, "entries", database_.run("SELECT max(id) FROM inventories"));
    const auto ids = database_.query("SELECT id FROM inventories ORDER BY id").all<EntryId>();
    spdlog::info("bringing the database up to date, from " + count_of(ids.size(), "stored report"));
    for (const EntryId id : ids) replay(id);
    for (const std::string& name :
         database_.query("SELECT DISTINCT node FROM old_events").all<std::string>()) {
      if (is_adopted(name)) continue;
      const auto known = find_node(database_, name);
      adopt_prehistory(name, known ? *known : add_node(database_, name).id, std::nullopt);
    }
    for (const std::string& name :
         database_.query("SELECT node FROM old_nodes").all<std::string>()) {
      take_over_node(name);
    }
    save_number(database_, "clock", database_.run("SELECT max(last_seen) FROM nodes"));
    database_.script(R"(
      DELETE FROM events;
      INSERT INTO events SELECT id, node_id, NULL, time, time, kind, device, before, after, severity,
                                from_node, message FROM old_events JOIN old_names ON name = node;
      DROP TABLE old_nodes; DROP TABLE old_events; DROP TABLE old_names; DROP TABLE boots;
      DROP TABLE receipts; DROP TABLE inventories; DROP TABLE old_placements)");
  }

 private:
  Transaction transaction_at(Timestamp time) const {
    return {database_, {time * 1000}, config_.server.stale_after};
  }

  void replay(EntryId id) {
    std::string name;
    std::string report_id;
    Timestamp since = 0;
    std::optional<Timestamp> until;
    std::string body;
    database_
        .query("SELECT node, first_report_id, since, until, body FROM inventories WHERE id = ?", id)
        .next(name, report_id, since, until, body);
    // The old row goes at once, so that the new tables reuse its pages and the file does not
    // double.
    database_.run("DELETE FROM inventories WHERE id = ?", id);
    const auto inventory = read_stored_inventory(body, id);
    if (!inventory) return;
    Report report = make_report(*inventory, std::move(body), config_.slurm);
    report.id = report_id;

    // The body is the last report of its state, and `since` is the arrival of the first.
    ReportTime first = date_report(report.origin, {since * 1000});
    const ReportTime last =
        date_report(report.origin, {std::max(since, until.value_or(now_stamp())) * 1000});
    const Timestamp lasted = last.is_known ? std::max<Timestamp>(last.moment.at - since, 0) : 0;
    if (auto& uptime = first.moment.uptime_ms)
      uptime = std::max<std::int64_t>(*uptime - lasted * 1000, 0);
    // A report that came promptly keeps the time that 0.1.0 gave it, and its order within that
    // second.
    if (first.moment.rank == since * 1000) {
      first.moment.at = since;
      first.moment.rank = rank_ = std::max(first.moment.rank, rank_ + 1);
    }

    const Transaction transaction = transaction_at(since);
    NodeRecord node = recognise(transaction, report, first);
    if (!is_adopted(name)) adopt_prehistory(name, node.id, since);
    const Entry before = last_entry(database_, node.id).value_or(Entry());
    Entry entry = entry_of(report, node.id, moment_after(before, first), since);
    entry.id = id;
    entry.is_inherited = true;
    if (lasted > 0 && last.moment.at > entry.first.at)
      extend(entry, {last.moment.at, last.moment.at * 1000, last.moment.uptime_ms});
    Timeline timeline(transaction, node.id);
    timeline.append(entry, &report.seen);
    attach_report(database_, id, report);
    save_error_counts(database_, node.id, report.errors, entry.first);
    take_details(node, report, timeline.state(), since);
    publish(transaction, node, timeline, &report.seen);
  }

  bool is_adopted(const std::string& name) {
    return database_.run("SELECT 1 FROM old_names WHERE name = ?", name) != 0;
  }

  // Takes over all from before its first inventory. What was open then seeds the timeline.
  void adopt_prehistory(const std::string& name, NodeId node,
                        std::optional<Timestamp> first_inventory) {
    database_.run("INSERT INTO old_names VALUES (?, ?)", name, node);
    const Timestamp end = first_inventory.value_or(now_stamp() + 1);
    const bool may_seed = first_inventory && !last_entry(database_, node);
    Entry entry{.kind = EntryKind::seed, .arrived = end, .is_inherited = true};
    if (may_seed) entry.id = next_number(database_, "entries");
    TimelineState seed;
    for (Placement& placement : read_placements(name, end)) {
      const CardLabel& card = placement.card;
      if (may_seed && !placement.until) {
        placement.key = {entry.id, card.id};
        seed.cards.push_back({.card = {.id = card.id,
                                       .has_uuid = card.travels,
                                       .serial = card.serial,
                                       .address = parse_pci_address(card.address.value_or("")),
                                       .model = {.name = card.name}},
                              .status = CardStatus::unseen,
                              .placement = placement});
        continue;
      }
      placement.until = placement.until.value_or(moment_at(end));
      save_placements(database_, node, {&placement, 1});
    }
    for (Incident& incident : read_incidents(name, end)) {
      const StoredFinding& finding = incident.finding;
      if (may_seed && !incident.ended_at) {
        incident.key = {entry.id, subject_of(finding)};
        seed.incidents.push_back({incident, true});
        continue;
      }
      incident.ended_at = incident.ended_at.value_or(end);
      incident.outcome = incident.outcome.value_or(Ending::retired);
      save_incident(database_, node, incident);
    }
    if (seed.cards.empty() && seed.incidents.empty()) return;
    attach(database_, entry.id, Attachment::observation, pack(seed));
    Timeline(transaction_at(end), node).append(entry);
  }

  std::vector<Placement> read_placements(const std::string& name, Timestamp end) {
    Rows rows = database_.query(
        "SELECT device, name, serial, address, since, until FROM old_placements "
        "WHERE node = ? AND since < ? ORDER BY id",
        name, end);
    std::vector<Placement> placements;
    CardLabel card;
    Timestamp since = 0;
    std::optional<Timestamp> until;
    while (rows.next(card.id, card.name, card.serial, card.address, since, until)) {
      card.travels = card.address && !card.id.starts_with("pci-");
      const Timestamp last = std::min(until.value_or(end), end);
      Placement& placement = placements.emplace_back(Placement{
          .card = card, .since = moment_at(since), .last = Moment{last, last * 1000 - 1}});
      if (until == last) placement.until = moment_at(last);
    }
    return placements;
  }

  std::vector<Incident> read_incidents(const std::string& name, Timestamp end) {
    Rows rows = database_.query(
        "SELECT time, kind, device, before, after, severity, message FROM old_events "
        "WHERE node = ? AND time <= ? ORDER BY id",
        name, end);
    std::vector<Incident> incidents;
    std::map<std::string, std::size_t> open;
    std::map<std::pair<Timestamp, OptionalText>, Ending> fates;  // Of cards.
    const auto close = [&](std::size_t index, Timestamp time, Ending outcome) {
      incidents[index].ended_at = time;
      incidents[index].outcome = outcome;
    };
    std::string kind;
    for (Event event; rows.next(event.time, kind, event.device, event.before, event.after,
                                event.severity, event.message);) {
      const StoredFinding finding{event.after.value_or(event.before.value_or("")),
                                  event.severity.value_or(Severity::info), event.device,
                                  event.message};
      if (kind == "device_replaced") fates[{event.time, event.before}] = Ending::replaced;
      if (kind == "device_removed") fates[{event.time, event.device}] = Ending::removed;
      if (kind == "finding_raised" && event.time < end &&
          open.emplace(subject_of(finding), incidents.size()).second) {
        incidents.push_back({{}, finding, event.time});
      } else if (kind == "finding_cleared" && open.contains(subject_of(finding))) {
        const auto fate = fates.find({event.time, event.device});
        close(open.extract(subject_of(finding)).mapped(), event.time,
              fate != fates.end() ? fate->second : Ending::recovered);
      } else if (kind == "node_removed") {
        for (const auto& one : std::exchange(open, {}))
          close(one.second, event.time, Ending::retired);
      }
    }
    return incidents;
  }

  void take_over_node(const std::string& name) {
    NodeRecord node =
        load_node(database_, database_.run("SELECT node_id FROM old_names WHERE name = ?", name));
    if (!node.is_listed) return;
    const auto packed = database_.bytes("SELECT summary FROM old_nodes WHERE node = ?", name);
    if (const auto old = unpack<Version1Node>(packed, "summary of node", name)) {
      node.first_seen = std::min(node.first_seen, old->first_seen);
      node.last_seen = std::max(node.last_seen, old->last_seen);
      fill(node.details.slurm, old->slurm);
    }
    // Its last report is then known as a duplicate if it comes again.
    const auto last = database_.bytes(
        "SELECT report_id FROM receipts WHERE node = ? ORDER BY number DESC LIMIT 1", name);
    if (last) node.recent.add({*last});
    save_node(database_, node);
  }

  Database& database_;
  const Config& config_;
  std::int64_t rank_ = 0;
};

}  // namespace

void replay_version_1(Database& database, const Config& config) { Replay(database, config).run(); }

}  // namespace gpuinv::collector
