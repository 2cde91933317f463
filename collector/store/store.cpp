#include "collector/store/store.h"

namespace gpuinv::collector {
namespace {

// Ids of reports that changed something last as long as their inventories. An older repeat of any
// other is still seen to be late, by its boot id and uptime.
constexpr std::int64_t kReceiptsPerNode = 32;
constexpr std::int64_t kPrunedAtOnce = 200;

constexpr std::string_view kSelectPlacements =
    "SELECT device, node, name, serial, address, since, until FROM placements WHERE ";

std::vector<Placement> read_placements(Rows rows) {
  std::vector<Placement> found;
  for (Placement row;
       rows.next(row.device, row.node, row.name, row.serial, row.address, row.since, row.until);) {
    found.push_back(row);
  }
  return found;
}

// Only the conditions that are set, so that SQLite can pick an index.
std::string event_condition(const EventFilter& filter) {
  return fmt::format(
      "{} AND {} AND {} AND {}", filter.node ? "node = ?1" : "1",
      filter.device ? "(device = ?2 OR (kind = 'device_replaced' AND before = ?2))" : "1",
      !filter.kind                   ? "1"
      : filter.node || filter.device ? "+kind = ?3"  // The plus rules out the worse index.
                                     : "kind = ?3",
      filter.since ? "time >= ?4" : "?4 IS NULL");
}

}  // namespace

Store::Store(const Path& file) : database_(file) {
  database_.script(
      "PRAGMA synchronous = FULL; PRAGMA cache_size = -8192; PRAGMA temp_store = MEMORY;"
      "PRAGMA wal_autocheckpoint = 4096; PRAGMA journal_size_limit = 33554432");
}

void Store::transact(const std::function<void()>& writes) {
  try {
    database_.run("BEGIN IMMEDIATE");
    writes();
    database_.run("COMMIT");
  } catch (...) {
    // After some errors, a full disk among them, SQLite has rolled back by itself.
    if (database_.in_transaction()) database_.run("ROLLBACK");
    throw;
  }
}

void Store::for_each_summary(const std::function<void(const NodeSummary&)>& visit) {
  Rows rows = database_.query("SELECT summary FROM nodes");
  for (std::string summary; rows.next(summary);) visit(unpack_summary(summary));
}

std::optional<NodeRecord> Store::load_node(const std::string& node) {
  std::string summary;
  std::string ledger;
  Rows rows = database_.query("SELECT summary, ledger FROM nodes WHERE node = ?", node);
  if (!rows.next(summary, ledger)) return std::nullopt;
  return NodeRecord{unpack_summary(summary), unpack_ledger(ledger)};
}

void Store::save_node(const NodeRecord& record) {
  database_.run(
      "INSERT INTO nodes VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET summary = ?2, ledger = ?3",
      record.summary.hostname, Blob{pack(record.summary)}, Blob{pack(record.ledger)});
}

bool Store::remove_node(const std::string& node) {
  for (const char* table : {"boots", "receipts", "inventories"}) {
    database_.run(fmt::format("DELETE FROM {} WHERE node = ?", table), node);
  }
  return database_.run("DELETE FROM nodes WHERE node = ? RETURNING 1", node) != 0;
}

bool Store::note_report(const std::string& node, const std::string& report_id) {
  if (database_.run("SELECT 1 FROM inventories WHERE node = ? AND first_report_id = ?", node,
                    report_id) != 0) {
    return false;
  }
  const std::int64_t number = database_.run(
      "INSERT OR IGNORE INTO receipts SELECT ?1, ?2, coalesce(max(number), 0) + 1 FROM receipts "
      "WHERE node = ?1 RETURNING number",
      node, report_id);
  if (number > kReceiptsPerNode) {
    database_.run("DELETE FROM receipts WHERE node = ? AND number <= ?", node,
                  number - kReceiptsPerNode);
  }
  return number != 0;
}

bool Store::note_boot(const std::string& node, const std::string& boot_id) {
  return database_.run("INSERT OR IGNORE INTO boots VALUES (?, ?) RETURNING 1", node, boot_id) != 0;
}

void Store::add_inventory(const std::string& node, const std::string& report_id, Blob body,
                          Timestamp time, bool late) {
  if (!late) {
    database_.run("UPDATE inventories SET until = ? WHERE node = ? AND until IS NULL", time, node);
  }
  database_.run("INSERT INTO inventories VALUES (NULL, ?, ?, ?, ?, ?)", node, report_id, time,
                late ? std::optional(time) : std::nullopt, body);
}

void Store::refresh_inventory(const std::string& node, Blob body) {
  database_.run("UPDATE inventories SET body = ? WHERE node = ? AND until IS NULL", body, node);
}

std::optional<std::string> Store::load_inventory(const std::string& node,
                                                 std::optional<std::int64_t> id) {
  Rows rows =
      id ? database_.query("SELECT body FROM inventories WHERE node = ? AND id = ?", node, id)
         : database_.query("SELECT body FROM inventories WHERE node = ? AND until IS NULL", node);
  std::optional<std::string> body;
  rows.next(body);
  return body;
}

std::vector<StoredInventory> Store::inventories(const std::string& node) {
  Rows rows = database_.query(
      "SELECT id, since, until FROM inventories WHERE node = ? ORDER BY id DESC", node);
  std::vector<StoredInventory> found;
  for (StoredInventory row; rows.next(row.id, row.since, row.until);) found.push_back(row);
  return found;
}

bool Store::prune_inventories(Timestamp before) {
  return database_.run(
             "DELETE FROM inventories WHERE id IN "
             "(SELECT id FROM inventories WHERE until < ? LIMIT ?) RETURNING 1",
             before, kPrunedAtOnce) != 0;
}

void Store::add_event(const Event& event) {
  database_.run("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", event.time,
                event.node, event.kind, clip_known(event.device), clip_known(event.before),
                clip_known(event.after), event.severity, event.from_node,
                clip(event.message, 2 * kKiB));
}

std::int64_t Store::count_events(const EventFilter& filter) {
  return database_.run("SELECT count(*) FROM events WHERE " + event_condition(filter), filter.node,
                       filter.device, filter.kind, filter.since);
}

std::vector<Event> Store::events(const EventFilter& filter, std::int64_t below_id,
                                 std::int64_t limit) {
  Rows rows = database_.query(
      "SELECT id, time, node, kind, device, before, after, severity, from_node, message "
      "FROM events WHERE " +
          event_condition(filter) + " AND id < ?5 ORDER BY id DESC LIMIT ?6",
      filter.node, filter.device, filter.kind, filter.since, below_id, limit);
  std::vector<Event> found;
  for (Event row; rows.next(row.id, row.time, row.node, row.kind, row.device, row.before, row.after,
                            row.severity, row.from_node, row.message);) {
    found.push_back(row);
  }
  return found;
}

void Store::begin_placement(const Placement& placement) {
  database_.run("INSERT INTO placements VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)", placement.device,
                placement.node, placement.name, placement.serial, placement.address,
                placement.since);
}

void Store::update_placement(const Placement& placement) {
  database_.run(
      "UPDATE placements INDEXED BY present_placements SET name = ?, serial = ?, address = ?, "
      "until = ? WHERE node = ? AND device = ? AND until IS NULL",
      placement.name, placement.serial, placement.address, placement.until, placement.node,
      placement.device);
}

std::vector<Placement> Store::present_placements(const std::string& node) {
  return read_placements(
      database_.query(fmt::format("{} node = ? AND until IS NULL", kSelectPlacements), node));
}

std::vector<Placement> Store::placements(const std::string& id_or_serial, const OptionalText& node,
                                         std::int64_t limit) {
  return read_placements(
      database_.query(fmt::format("{} (device = ?1 OR serial = ?1) AND node = coalesce(?2, node) "
                                  "ORDER BY id DESC LIMIT ?3",
                                  kSelectPlacements),
                      id_or_serial, node, limit));
}

}  // namespace gpuinv::collector
