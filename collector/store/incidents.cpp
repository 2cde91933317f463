#include "collector/store/incidents.h"

#include "collector/store/matching.h"

namespace gpuinv::collector {
namespace {

// The last acknowledgement that covers it as it is, and that lasted as long as it did. A silence is
// covered by one that covers an absence.
constexpr std::string_view kItsAcknowledgement = R"(CASE WHEN incidents.id > 0
  THEN (SELECT max(known.id) FROM covers, acknowledgements AS known
        WHERE incident_id = incidents.id AND known.id = acknowledgement_id
          AND covers.severity = incidents.severity AND covers.further_faults = incidents.further_faults
          AND (known.ended_at IS NULL OR known.ended_at >= incidents.ended_at))
  ELSE (SELECT max(known.id) FROM acknowledgements AS known
        WHERE known.node_id = incidents.node_id AND covers_absence = 1
          AND (incidents.ended_at IS NULL OR made_at <= incidents.ended_at)
          AND (absence_ended_at IS NULL OR absence_ended_at >= incidents.ended_at)
          AND (known.ended_at IS NULL OR known.ended_at >= incidents.ended_at)) END)";

constexpr std::string_view kIncidentColumns =
    "entry_id, subject, device, code, severity, message, advice, started_at, outcome, model, "
    "serial, slot, address, gpus, further_faults, node_id, ended_at";

// All but the last two of those columns.
auto incident_members(auto& row) {
  auto& finding = row.finding;
  auto& card = row.affected;
  return std::tie(row.key.entry, row.key.subject, finding.device, finding.code, finding.severity,
                  finding.message, finding.advice, row.started_at, row.outcome, card.model,
                  card.serial, card.slot, card.address, card.gpus, row.further_faults);
}

std::vector<Incident> select_incidents(Database& database, const Conditions& where) {
  Rows rows = database.select(fmt::format("id, {}, {}, {} FROM incidents", kNameOfNode,
                                          kItsAcknowledgement, kIncidentColumns),
                              where);
  std::vector<Incident> incidents;
  std::optional<std::int64_t> known;
  for (Incident row;
       rows.next(row.id, row.node, known, incident_members(row), row.node_id, row.ended_at);) {
    row.acknowledgement = known ? load_acknowledgement(database, *known) : std::nullopt;
    if (row.id < 0) row.finding.advice = "See whether the node is up, and gpuinv-agent runs on it.";
    incidents.push_back(row);
  }
  return incidents;
}

// A clock that was set back must not end it before its start.
std::optional<Timestamp> shown_end(std::optional<Timestamp> end, Timestamp start) {
  return end ? std::optional(std::max(*end, start)) : std::nullopt;
}

bool is_narrow(const IncidentFilter& filter) {
  return !filter.node.wanted.empty() || !filter.device.wanted.empty() || filter.above_id;
}

Conditions conditions_of(const IncidentFilter& filter) {
  const std::string end = is_narrow(filter) ? "ended_at + 0" : "ended_at";
  Conditions where(filter.has_silences ? "TRUE" : "id + 0 > 0");
  add_choice(where, "node_id", filter.node);
  add_choice(where, "device", filter.device);
  add_choice(where, "code", filter.code);
  add_choice(where, is_narrow(filter) ? "severity || ''" : "severity", filter.severity);
  add_choice(where, "outcome", filter.outcome);
  where.add(fmt::format("({0} IS NULL OR {0} >= ?)", end), filter.since);
  where.add("started_at <= ?", filter.until);
  where.add("id > ?", filter.above_id);
  if (filter.is_open) where.sql += " AND " + end + (*filter.is_open ? " IS NULL" : " >= 0");
  if (filter.is_acknowledged) {
    where.sql += fmt::format(" AND {} IS {}NULL", kItsAcknowledgement,
                             *filter.is_acknowledged ? "NOT " : "");
  }
  return where;
}

constexpr std::string_view kAcknowledgementColumns =
    "node_id, device, code, note, made_by, made_at, until_at, ended_at, covers_absence, "
    "saw_absence, silent_since, absence_ended_at";

auto acknowledgement_members(auto& row) {
  return std::tie(row.node_id, row.device, row.code, row.note, row.by, row.made_at, row.until,
                  row.ended_at, row.covers_absence, row.saw_absence, row.silent_since,
                  row.absence_ended_at);
}

std::vector<Acknowledgement> select_acknowledgements(Database& database, const Conditions& where) {
  return database
      .select(fmt::format("id, {}, {} FROM acknowledgements", kNameOfNode, kAcknowledgementColumns),
              where)
      .all<Acknowledgement>([](auto& row) {
        return std::tuple_cat(std::tie(row.id, row.node), acknowledgement_members(row));
      });
}

}  // namespace

void save_incident(Database& database, NodeId node, const Incident& incident) {
  const std::string columns =
      fmt::format("{}, reported_end, reported_outcome, moved_at", kIncidentColumns);
  const auto values = std::tuple(incident_members(incident), node,
                                 shown_end(incident.ended_at, incident.started_at),
                                 incident.ended_at, incident.outcome, Move().at);
  const std::int64_t id =
      incident.id != 0 ? incident.id
                       : database.run("SELECT id FROM incidents WHERE entry_id = ? AND subject = ?",
                                      incident.key.entry, incident.key.subject);
  if (id != 0) return database.update("incidents", id, columns, values);
  database.insert("incidents", columns, values);
}

std::vector<Incident> incidents_of_entry(Database& database, EntryId entry) {
  return select_incidents(database, {"entry_id = ?", entry});
}

std::optional<Incident> incident_as_reported(Database& database, const RowKey& key) {
  auto incident = first_of(
      select_incidents(database, {"entry_id = ? AND subject = ?", key.entry, key.subject}));
  if (!incident) return std::nullopt;
  database.select("reported_end, reported_outcome FROM incidents", {"id = ?", incident->id})
      .next(incident->ended_at, incident->outcome);
  return incident;
}

std::vector<Incident> incidents_of_card_since(Database& database, const std::string& card,
                                              Timestamp since) {
  return select_incidents(
      database, {"device = ? AND entry_id + 0 IS NOT NULL AND started_at + 0 >= ?", card, since});
}

bool save_move(Database& database, std::int64_t id, const Move& move) {
  Timestamp start = 0;
  std::optional<Timestamp> end;
  std::optional<Ending> outcome;
  std::optional<Timestamp> saved_end;
  std::optional<Timestamp> saved_move;
  database
      .select("started_at, reported_end, reported_outcome, ended_at, moved_at FROM incidents",
              {"id = ?", id})
      .next(start, end, outcome, saved_end, saved_move);
  if (move.ends_incident && (!end || move.at < end)) {
    end = move.at;
    outcome = Ending::removed;
  }
  end = shown_end(end, start);
  if (end == saved_end && move.at == saved_move) return false;
  database.update("incidents", id, "ended_at, outcome, moved_at", end, outcome, move.at);
  return true;
}

std::vector<Incident> raised_incidents(Database& database, NodeId node) {
  return select_incidents(
      database, {"node_id = ? AND ended_at IS NULL AND entry_id + 0 IS NULL AND id + 0 > 0", node});
}

bool is_code_in_use(Database& database, const std::string& code) {
  return database.run("SELECT 1 FROM incidents WHERE code = ? LIMIT 1", code) != 0;
}

std::int64_t last_incident_id(Database& database) {
  return database.run("SELECT max(id) FROM incidents");
}

std::vector<Incident> all_incidents(Database& database, const IncidentFilter& filter) {
  Conditions where = conditions_of(filter);
  where.sql += " ORDER BY id + 0";
  return select_incidents(database, where);
}

std::vector<Incident> incidents_with_ids(Database& database, std::span<const std::int64_t> ids) {
  std::vector<Incident> incidents;
  for_each_batch("id", ids, [&](const Conditions& where) {
    std::ranges::move(select_incidents(database, where), std::back_inserter(incidents));
  });
  return incidents;
}

Listing<Incident> list_incidents(Database& database, const IncidentFilter& filter, Window window) {
  return list_page(database, "incidents", select_incidents, conditions_of(filter), window,
                   is_narrow(filter) ? "started_at + 0" : "started_at");
}

void begin_silence(Database& database, const Event& event) {
  database.insert("incidents", "id, node_id, subject, code, severity, message, started_at",
                  -event.id, event.node_id, "", kNodeSilent, Severity::critical, event.message,
                  event.occurred_at);
}

void end_silence(Database& database, NodeId node, Timestamp time, Ending outcome) {
  database.run(
      "UPDATE incidents SET ended_at = ?, outcome = ? WHERE node_id = ? AND ended_at IS NULL AND "
      "id + 0 < 0",
      time, outcome, node);
}

std::vector<Incident> silences_between(Database& database, std::int64_t after_event,
                                       std::int64_t last_event) {
  return select_incidents(database, {"id < ? AND id >= ?", -after_event, -last_event});
}

void add_acknowledgement(Database& database, Acknowledgement& acknowledgement,
                         const std::vector<Incident>& covered) {
  acknowledgement.id = database.insert("acknowledgements", kAcknowledgementColumns,
                                       acknowledgement_members(acknowledgement));
  for (const Incident& incident : covered) {
    database.run("INSERT INTO covers VALUES (?, ?, ?, ?)", incident.id, acknowledgement.id,
                 incident.finding.severity, incident.further_faults);
  }
}

void update_acknowledgement(Database& database, const Acknowledgement& acknowledgement) {
  database.update("acknowledgements", acknowledgement.id, kAcknowledgementColumns,
                  acknowledgement_members(acknowledgement));
}

std::optional<Acknowledgement> load_acknowledgement(Database& database, std::int64_t id) {
  return first_of(select_acknowledgements(database, {"id = ?", id}));
}

std::vector<Acknowledgement> acknowledgements_of(Database& database, NodeId node, Timestamp time) {
  auto all = select_acknowledgements(database, {"node_id = ?1 AND made_at <= ?2 AND (ended_at + 0 "
                                                "IS NULL OR ended_at + 0 > ?2) ORDER BY id + 0",
                                                node, time});
  for (Acknowledgement& one : all) {
    if (one.absence_ended_at > time) one.absence_ended_at.reset();
  }
  return all;
}

std::map<std::int64_t, int> revisions_covered_by(Database& database,
                                                 const Acknowledgement& acknowledgement) {
  Rows rows = database.select(
      "id, covers.severity, covers.further_faults FROM incidents JOIN covers ON incident_id = id",
      {"node_id = ? AND acknowledgement_id = ?", acknowledgement.node_id, acknowledgement.id});
  std::map<std::int64_t, int> revisions;
  for (Incident row; rows.next(row.id, row.finding.severity, row.further_faults);) {
    revisions[row.id] = row.revision();
  }
  return revisions;
}

std::vector<NodeId> nodes_with_expired_acknowledgement(Database& database, Timestamp now) {
  return database
      .query(
          "SELECT node_id FROM acknowledgements WHERE ended_at IS NULL AND until_at <= ? LIMIT 500",
          now)
      .all<NodeId>();
}

Listing<Acknowledgement> list_acknowledgements(Database& database, const Choice<NodeId>& nodes,
                                               std::optional<bool> is_open, Window window) {
  Conditions where;
  add_choice(where, "node_id", nodes);
  if (is_open) where.sql += *is_open ? " AND ended_at IS NULL" : " AND ended_at >= 0";
  return list_page(database, "acknowledgements", select_acknowledgements, where, window, "");
}

}  // namespace gpuinv::collector
