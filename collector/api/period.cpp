// The report on a period: what came, what left, and what failures and drains have cost.

#include "base/find.h"
#include "collector/api/columns.h"
#include "collector/api/handlers.h"
#include "collector/store/events.h"
#include "collector/store/incidents.h"

namespace gpuinv::collector {
namespace {

std::vector<OffenderRow> offender_rows(Database& database, const std::vector<Offender>& offenders) {
  std::vector<std::int64_t> ids;
  for (const Offender& offender : offenders) {
    std::ranges::copy(offender.incidents, std::back_inserter(ids));
  }
  std::map<std::int64_t, Incident> incidents;
  for (Incident& one : incidents_with_ids(database, ids)) incidents.emplace(one.id, std::move(one));
  std::vector<OffenderRow> rows;
  for (const Offender& offender : offenders) {
    OffenderRow row{offender.loss};
    Incident& latest = row.latest;
    for (const std::int64_t id : offender.incidents) {
      auto next = incidents.extract(id);
      if (!next) continue;  // The incident was deleted meanwhile.
      const AffectedDevice earlier = std::exchange(latest, std::move(next.mapped())).affected;
      fill(latest.affected.model, earlier.model);
      fill(latest.affected.serial, earlier.serial);
      if (!contains(row.codes, latest.finding.code)) row.codes.push_back(latest.finding.code);
    }
    if (!row.codes.empty()) rows.push_back(std::move(row));
  }
  return rows;
}

// The start of the oldest critical incident that the node had when it was drained.
std::optional<Timestamp> fault_behind(Database& database, const Incident& drain) {
  const auto faults = all_incidents(database, {.node = {{drain.node_id}},
                                               .severity = {{Severity::critical}},
                                               .since = drain.started_at,
                                               .until = drain.started_at});
  if (faults.empty()) return std::nullopt;
  return std::ranges::min_element(faults, {}, &Incident::started_at)->started_at;
}

Drains drains_in(Database& database, Period period) {
  Drains drains;
  std::vector<Timestamp> times;
  for (const Incident& drain : all_incidents(database, {.code = {{std::string(kOutOfService)}},
                                                       .severity = {{Severity::info}},
                                                       .since = period.from,
                                                       .until = period.to - 1})) {
    const Timestamp end = drain.ended_at.value_or(now_stamp());
    const Timestamp seconds = std::min(end, period.to) - std::max(drain.started_at, period.from);
    drains.count += period.holds(drain.started_at) ? 1 : 0;
    drains.gpu_seconds += std::max<Timestamp>(seconds, 0) * drain.affected.gpus;
    if (drain.outcome != Ending::recovered || !period.holds(end)) continue;
    if (const auto fault = fault_behind(database, drain)) times.push_back(end - *fault);
  }
  if (times.empty()) return drains;
  std::ranges::sort(times);
  drains.recoveries = static_cast<int>(times.size());
  drains.median_seconds = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  drains.longest_seconds = times.back();
  return drains;
}

// A replacement is one card that came, and one that left.
Json turnover_json(Database& database, const Period& period, std::int64_t most, FleetChange of_node,
                   ChangeKind of_card) {
  const auto list = [&](std::int64_t limit, auto... kinds) {
    const EventFilter filter{.kind = {.wanted = {std::string(name_of(kinds))...}},
                             .since = period.from,
                             .until = period.to - 1,
                             .is_by_arrival = false};
    return list_events(database, filter, first_window(limit));
  };
  return {{"nodes", list(0, of_node).total},
          {"devices", list(0, of_card, ChangeKind::device_replaced).total},
          {"events", as_json(list(most, of_node, of_card, ChangeKind::device_replaced).rows)}};
}

Period read_period(Call& call) {
  const Timestamp last = call.parameters.time("to", DayEdge::end).value_or(now_stamp());
  const Timestamp from = call.parameters.time("from", DayEdge::start)
                             .value_or((last / kSecondsOfDay - 29) * kSecondsOfDay);
  if (from > last) throw BadParameter("from", "is later than the end of the period");
  if (from > now_stamp() + kClockError) {
    throw BadParameter(call.parameters.text("from") ? "from" : "to",
                       "the period lies in the future");
  }
  return {from, last + 1};
}

}  // namespace

Response get_period_report(Call& call) {
  const Period period = read_period(call);
  const std::int64_t most = call.parameters.limit();
  const Losses losses = call.service.fleet.losses(period, most);
  Json report = as_json(losses.total);
  report.update({{"from", format_stamp(period.from)},
                 {"to", format_stamp(period.to - 1)},
                 {"by_model", as_json(losses.models)},
                 {"failed_cards", losses.cards.total},
                 {"failed_nodes", losses.nodes.total},
                 {"step_seconds", losses.step},
                 {"over_time", as_json(losses.steps)}});
  call.service.read([&](Database& database) {
    report["came"] = turnover_json(database, period, most, FleetChange::node_first_seen,
                                   ChangeKind::device_added);
    report["left"] = turnover_json(database, period, most, FleetChange::node_removed,
                                   ChangeKind::device_removed);
    report["drains"] = as_json(drains_in(database, period));
    report["by_card"] = as_json(offender_rows(database, losses.cards.worst));
    report["by_node"] = as_json(offender_rows(database, losses.nodes.worst));
  });
  return json_response(report);
}

}  // namespace gpuinv::collector
