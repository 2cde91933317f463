#include "collector/store/node_index.h"

#include "collector/store/matching.h"
#include "collector/store/placements.h"

namespace gpuinv::collector {
namespace {

using NodeIndexes = std::map<NodeId, NodeIndex>;

void read_spans(Database& database, Conditions where, NodeIndexes& indexes) {
  where.sql += " AND place > 0 ORDER BY node_id, place";
  Rows rows = database.select(
      "node_id, kind, first_at, snapshot_id, models_id, last_at, arrived - first_at FROM entries",
      where);
  NodeId node = 0;
  EntryKind kind{};
  for (SnapshotSpan span; rows.next(node, kind, span.since, span.snapshot, span.models,
                                    span.last_report, span.delay);) {
    std::vector<SnapshotSpan>& spans = indexes[node].spans;
    if (kind != EntryKind::report && !spans.empty()) {
      span.last_report = spans.back().last_report;
      span.delay = spans.back().delay;
    }
    spans.push_back(span);
  }
}

void read_incidents_into(Database& database, Conditions where, NodeIndexes& indexes) {
  where.sql += " AND (severity || '' = 'critical' OR entry_id + 0 IS NULL) ORDER BY started_at + 0";
  Rows rows = database.select(
      "id, node_id, started_at, ended_at, device, model, gpus, code, moved_at, severity FROM "
      "incidents",
      where);
  std::map<NodeId, std::vector<CriticalIncident>> critical;
  CriticalIncident incident;
  Failure& row = incident.whole;
  for (Severity severity{};
       rows.next(row.id, row.node, row.started_at, row.ended_at, row.device, row.model, row.gpus,
                 incident.code, incident.moved_at, severity);) {
    const Period period{row.started_at, row.ended_at.value_or(kNever)};
    if (row.id < 0) {
      indexes[row.node].silences.push_back(period);
    } else if (severity == Severity::critical) {
      critical[row.node].push_back(incident);
    } else {
      indexes[row.node].annotated_periods.push_back(period);
    }
  }
  for (const auto& [node, incidents] : critical) indexes[node].failures = failures_of(incidents);
}

void read_acknowledged(Database& database, const Conditions& where, NodeIndexes& indexes) {
  Rows rows = database.select("node_id, made_at, ended_at FROM acknowledgements", where);
  Timestamp made = 0;
  std::optional<Timestamp> ended;
  for (NodeId node = 0; rows.next(node, made, ended);) {
    indexes[node].annotated_periods.push_back({made, ended.value_or(kNever)});
  }
}

}  // namespace

void for_each_node_index(Database& database, std::span<const NodeId> nodes,
                         const std::function<void(const NodeIndex&)>& visit) {
  for_each_batch("node_id", nodes, [&](const Conditions& where) {
    NodeIndexes indexes;
    read_spans(database, where, indexes);
    read_incidents_into(database, where, indexes);
    read_acknowledged(database, where, indexes);
    for (const Heartbeat& last : select_heartbeats(database, where))
      indexes[last.node].heartbeat = last;
    for (const Placement& one : disputed_placements(database, where)) {
      const Period period{one.lapsed_at.value_or(kNever), one.until ? one.until->at : kNever};
      indexes[one.node_id].cards_elsewhere.emplace_back(one.card.id, period);
    }
    Conditions by_id = where;
    by_id.sql = "id IN " + placeholders(where.values.size());
    for (const NodeRecord& record : select_node_records(database, by_id)) {
      NodeIndex& index = indexes[record.id];
      index.record = std::make_shared<const NodeRecord>(record);
      // Details that are damaged come again with the node's next whole report.
      if (record.details.collected_at.empty()) index.heartbeat.reset();
      visit(index);
    }
  });
}

}  // namespace gpuinv::collector
