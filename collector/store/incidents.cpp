#include "collector/store/incidents.h"

namespace gpuinv::collector {
namespace {

std::vector<Incident> select_incidents(Database& database, std::string_view where,
                                       const std::vector<SqlValue>& values) {
  Rows rows = database.execute(
      fmt::format("SELECT id, (SELECT hostname FROM nodes WHERE nodes.id = node_id), entry_id, "
                  "subject, device, code, severity, message, advice, started_at, ended_at, outcome "
                  "FROM incidents WHERE {}",
                  where),
      values);
  std::vector<Incident> incidents;
  Incident row;
  Complaint& finding = row.finding;
  while (rows.next(row.id, row.node, row.source.entry, row.source.subject, finding.device,
                   finding.code, finding.severity, finding.message, finding.advice, row.started_at,
                   row.ended_at, row.outcome)) {
    incidents.push_back(row);
  }
  return incidents;
}

}  // namespace

void save_incident(Database& database, NodeId node, const Incident& incident) {
  constexpr std::string_view kColumns =
      "(node_id, entry_id, subject, device, code, severity, message, advice, started_at, ended_at, "
      "outcome)";
  constexpr std::string_view kValues = "(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)";
  const auto write = [&](const std::string& sql, auto... more) {
    const Complaint& finding = incident.finding;
    database.run(sql, node, incident.source.entry, incident.source.subject, finding.device,
                 finding.code, finding.severity, finding.message, finding.advice,
                 incident.started_at, incident.ended_at, incident.outcome, more...);
  };
  const std::int64_t id =
      incident.id != 0 ? incident.id
                       : database.run("SELECT id FROM incidents WHERE entry_id = ? AND subject = ?",
                                      incident.source.entry, incident.source.subject);
  if (id == 0) return write(fmt::format("INSERT INTO incidents {} VALUES {}", kColumns, kValues));
  write(fmt::format("UPDATE incidents SET {} = {} WHERE id = ?12", kColumns, kValues), id);
}

void remove_incident(Database& database, std::int64_t id) {
  database.run("DELETE FROM incidents WHERE id = ?", id);
}

std::vector<Incident> incidents_of_entry(Database& database, EntryId entry) {
  return select_incidents(database, "entry_id = ?", {entry});
}

std::vector<Incident> raised_incidents(Database& database, NodeId node) {
  return select_incidents(database, "node_id = ? AND ended_at IS NULL AND entry_id + 0 IS NULL",
                          {node});
}

Listing<Incident> list_incidents(Database& database, const IncidentFilter& filter, Window window) {
  Conditions where;
  where.add("node_id = ?", filter.node);
  where.add("device = ?", filter.device);
  where.add("code = ?", filter.code);
  where.add("severity = ?", filter.severity);
  where.add("(ended_at IS NULL OR ended_at >= ?)", filter.since);
  if (filter.is_open) where.sql += *filter.is_open ? " AND ended_at IS NULL" : " AND ended_at >= 0";
  Listing<Incident> listing;
  database.execute("SELECT count(*) FROM incidents WHERE " + where.sql, where.values)
      .next(listing.total);
  where.add("id < ?", std::optional(window.below_id));
  where.values.emplace_back(std::min(window.limit, listing.total));
  listing.rows = select_incidents(database, where.sql + " ORDER BY id DESC LIMIT ?", where.values);
  return listing;
}

}  // namespace gpuinv::collector
