#include "collector/store/events.h"

#include "collector/history/observation.h"

namespace gpuinv::collector {
namespace {

std::vector<Event> select_events(Database& database, std::string_view where,
                                 const std::vector<SqlValue>& values) {
  Rows rows = database.execute(
      fmt::format("SELECT id, entry_id, time, occurred_at, "
                  "(SELECT hostname FROM nodes WHERE nodes.id = node_id), kind, device, before, "
                  "after, severity, from_node, message FROM events WHERE {}",
                  where),
      values);
  std::vector<Event> events;
  std::string kind;
  for (Event row;
       rows.next(row.id, row.entry, row.time, row.occurred_at, row.node, kind, row.device,
                 row.before, row.after, row.severity, row.from_node, row.message);) {
    row.kind = parse_event_kind(kind).value_or(ChangeKind::state_changed);
    events.push_back(row);
  }
  return events;
}

}  // namespace

void add_event(Database& database, NodeId node, std::optional<EntryId> entry, Timestamp time,
               const Event& event) {
  database.run(
      "INSERT INTO events (node_id, entry_id, time, occurred_at, kind, device, before, after, "
      "severity, from_node, message) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      node, entry, time, event.occurred_at, kind_name(event.kind), event.device, event.before,
      event.after, event.severity, event.from_node, clip(event.message, 2 * kKiB));
}

void mend_event(Database& database, std::int64_t id, EntryId entry, const Event& event) {
  database.run("UPDATE events SET entry_id = ?, occurred_at = ? WHERE id = ?", entry,
               event.occurred_at, id);
}

void remove_event(Database& database, std::int64_t id) {
  database.run("DELETE FROM events WHERE id = ?", id);
}

std::vector<Event> events_of_entry(Database& database, EntryId entry) {
  return select_events(database, "entry_id = ? AND from_node IS NULL ORDER BY id", {entry});
}

std::vector<Event> moves_of_card(Database& database, const std::string& card) {
  return select_events(database,
                       "device = ? AND from_node IS NOT NULL AND entry_id IS NOT NULL ORDER BY id",
                       {card});
}

Listing<Event> list_events(Database& database, const EventFilter& filter, Window window) {
  // As an expression, a column is kept from its index, where another one is better.
  const bool is_narrow = filter.node || filter.device;
  Conditions where;
  where.add("node_id = ?", filter.node);
  where.add("(device = ? OR (kind = 'device_replaced' AND before = ?))", filter.device);
  where.add(is_narrow ? "kind || '' = ?" : "kind = ?",
            filter.kind ? std::optional(kind_name(*filter.kind)) : std::nullopt);
  Conditions counted = where;
  counted.add(is_narrow ? "time + 0 >= ?" : "time >= ?", filter.since);
  Listing<Event> listing;
  database.execute("SELECT count(*) FROM events WHERE " + counted.sql, counted.values)
      .next(listing.total);
  if (listing.total == 0) return listing;

  // Ids nearly follow the times. With the total known, the search ends at the last match.
  where.add("time + 0 >= ?", filter.since);
  std::int64_t above = 0;
  if (filter.since && window.below_id != Window().below_id) {
    Conditions earlier = where;
    earlier.add("id >= ?", std::optional(window.below_id));
    database.execute("SELECT count(*) FROM events WHERE " + earlier.sql, earlier.values)
        .next(above);
  }
  where.add("id < ?", std::optional(window.below_id));
  where.values.emplace_back(std::clamp<std::int64_t>(listing.total - above, 0, window.limit));
  listing.rows = select_events(database, where.sql + " ORDER BY id DESC LIMIT ?", where.values);
  return listing;
}

}  // namespace gpuinv::collector
