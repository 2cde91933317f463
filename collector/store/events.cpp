#include "collector/store/events.h"

#include "base/find.h"
#include "collector/store/entries.h"
#include "collector/store/matching.h"

namespace gpuinv::collector {
namespace {

constexpr std::string_view kEventColumns =
    "kind, node_id, entry_id, time, occurred_at, device, before, after, severity, from_node, "
    "message";

// All but the kind, which is stored by its name.
auto event_members(auto& event) {
  return std::tie(event.node_id, event.entry, event.time, event.occurred_at, event.device,
                  event.before, event.after, event.severity, event.from_node, event.message);
}

std::vector<Event> select_events(Database& database, const Conditions& where) {
  Rows rows =
      database.select(fmt::format("id, {}, {} FROM events", kNameOfNode, kEventColumns), where);
  std::vector<Event> events;
  std::string kind;
  for (Event row; rows.next(row.id, row.node, kind, event_members(row));) {
    row.kind = parse_event_kind(kind).value_or(ChangeKind::state_changed);
    events.push_back(row);
  }
  return events;
}

constexpr std::string_view kFaultColumns =
    "code, severity, blame, job, device, serial, slot, address, message, lines";

auto fault_members(auto& fault) {
  return std::tie(fault.code, fault.severity, fault.blame, fault.job, fault.device, fault.serial,
                  fault.slot, fault.address, fault.message, fault.count);
}

std::vector<ListedFault> select_faults(Database& database, const Conditions& where) {
  return database
      .select(fmt::format("id, {}, occurred_at, {} FROM faults", kNameOfNode, kFaultColumns), where)
      .all<ListedFault>([](ListedFault& row) {
        return std::tuple_cat(std::tie(row.id, row.node, row.occurred_at), fault_members(row));
      });
}

}  // namespace

std::int64_t save_event(Database& database, Event event) {
  event.message = clip(event.message, 2 * kKiB);
  const auto values = std::tuple(kind_name(event.kind), event_members(event));
  if (event.id == 0) return database.insert("events", kEventColumns, values);
  database.update("events", event.id, kEventColumns, values);
  return event.id;
}

std::vector<Event> events_of_entry(Database& database, EntryId entry) {
  return select_events(database, {"entry_id = ? AND from_node IS NULL ORDER BY id", entry});
}

std::vector<Event> moves_of_card(Database& database, const std::string& card) {
  return select_events(
      database,
      {"device = ? AND from_node IS NOT NULL AND entry_id IS NOT NULL ORDER BY id", card});
}

std::int64_t last_event_id(Database& database) {
  return database.run("SELECT max(id) FROM events");
}

Listing<Event> list_events(Database& database, const EventFilter& filter, Window window) {
  const bool is_narrow = !filter.node.wanted.empty() || !filter.device.wanted.empty();
  const std::string time = filter.is_by_arrival ? "time" : "occurred_at";
  Conditions where;
  add_choice(where, "node_id", filter.node);
  add_choice(where, "device", Choice<std::string>{.unwanted = filter.device.unwanted});
  if (const auto& cards = filter.device.wanted; !cards.empty()) {
    where.sql += " AND (device IN " + bind_list(where, cards);
    where.sql += " OR (kind = 'device_replaced' AND before IN " + bind_list(where, cards) + "))";
  }
  add_choice(where, is_narrow ? "kind || ''" : "kind", filter.kind);
  add_choice(where, "severity", filter.severity);
  where.add(time + " >= ?", filter.since);
  where.add(time + " <= ?", filter.until);
  const std::string order = filter.is_by_arrival ? "" : time + (is_narrow ? " + 0" : "");
  return list_page(database, "events", select_events, where, window, order,
                   filter.device.wanted.empty() ? "id" : "id + 0");
}

void save_faults(Database& database, NodeId node, const std::vector<ListedFault>& faults,
                 const Moment& report) {
  if (faults.empty()) return;
  const std::string upsert = fmt::format(
      "INSERT INTO faults (node_id, subject, occurred_at, {}) VALUES {} "
      "ON CONFLICT (node_id, subject) DO UPDATE SET severity = excluded.severity, "
      "blame = excluded.blame, job = coalesce(faults.job, excluded.job), lines = excluded.lines "
      "WHERE excluded.lines >= faults.lines",
      kFaultColumns, placeholders(13));
  const TimelineState state = state_at(database, node, report.at);
  for (ListedFault fault : faults) {
    if (const KnownCard* known = find_card(state, known_id_of(state, fault.device))) {
      fault.device = known->card.id;
      fill(fault.serial, known->card.serial);
      fill(fault.slot, known->card.slot);
    }
    database.run(upsert, node, fault.key, time_of(fault, report), fault_members(fault));
  }
  database.run(
      "DELETE FROM faults WHERE node_id = ?1 AND severity = 'info' AND id NOT IN (SELECT id FROM "
      "faults WHERE node_id = ?1 AND severity = 'info' ORDER BY occurred_at + 0 DESC LIMIT 1000)",
      node);
}

Listing<ListedFault> list_faults(Database& database, const FaultFilter& filter, Window window) {
  Conditions where;
  add_choice(where, "node_id", filter.node);
  add_choice(where, "device", filter.device);
  add_choice(where, "severity", filter.severity);
  add_choice(where, "job", filter.job);
  add_choice(where, "blame", filter.blame);
  where.add("occurred_at >= ?", filter.since);
  where.add("occurred_at <= ?", filter.until);
  return list_page(database, "faults", select_faults, where, window, "occurred_at");
}

}  // namespace gpuinv::collector
