#include "collector/store/entries.h"

#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "base/ids.h"
#include "collector/store/layout.h"
#include "collector/store/matching.h"
#include "collector/store/records.h"
#include "inventory/document.h"
#include "inventory/moving.h"
#include "net/gzip.h"

namespace gpuinv::collector {
namespace {

constexpr std::string_view kEntryColumns =
    "id, node_id, place, kind, subject, report_id, boot_id, first_at, first_rank, first_uptime, "
    "last_at, last_rank, last_uptime, longest_gap, weight, arrived, replaced, has_body, "
    "is_inherited";

constexpr auto kEntryMembers = [](auto& entry) {
  return std::tie(entry.id, entry.node_id, entry.position, entry.kind, entry.subject,
                  entry.report_id, entry.boot_id, entry.first.at, entry.first.rank,
                  entry.first.uptime_ms, entry.last.at, entry.last.rank, entry.last.uptime_ms,
                  entry.longest_gap, entry.weight, entry.arrived, entry.replaced, entry.has_body,
                  entry.is_inherited);
};

std::vector<Entry> select_entries(Database& database, const Conditions& where) {
  return database.select(fmt::format("{} FROM entries", kEntryColumns), where)
      .all<Entry>(kEntryMembers);
}

// The last entry of a timeline that meets the conditions.
std::optional<Entry> last_where(Database& database, Conditions where) {
  where.sql += " ORDER BY place DESC LIMIT 1";
  return first_of(select_entries(database, where));
}

template <class Record>
std::optional<Record> load_record(Database& database, EntryId entry, Attachment kind) {
  const std::string what = fmt::format("row of the {} for entry", name_of(kind));
  return unpack<Record>(load_attachment(database, entry, kind), what, std::to_string(entry));
}

// Saving it again mends one that is damaged.
std::int64_t save_snapshot_part(Database& database, NodeId owner, const std::string& packed) {
  const std::string digest = hash_text(packed);
  const std::int64_t id =
      database.run("SELECT id FROM snapshots WHERE node_id = ? AND digest = ? AND packed = ?",
                   owner, digest, Blob{packed});
  if (id != 0) return id;
  return database.run(
      "INSERT INTO snapshots (node_id, digest, packed) VALUES (?1, ?2, ?3) "
      "ON CONFLICT (node_id, digest) DO UPDATE SET packed = ?3 RETURNING id",
      owner, digest, Blob{packed});
}

}  // namespace

void add_entry(Database& database, Entry& entry) {
  if (entry.id == 0) entry.id = next_number(database, "entries");
  database.insert("entries", kEntryColumns, kEntryMembers(entry));
}

void update_entry(Database& database, const Entry& entry) {
  database.update("entries", entry.id, kEntryColumns, kEntryMembers(entry));
}

std::int64_t free_position(Database& database, const Entry* before, const Entry* after) {
  // A wide gap, so that inserting late reports seldom moves the entries after them.
  constexpr std::int64_t kRoom = 1024;
  const std::int64_t first = before != nullptr ? before->position.value_or(0) + 1 : 1;
  if (after == nullptr) return first;
  const std::int64_t next = after->position.value_or(0);
  if (next >= first + 2) return next - 2;
  database.run("UPDATE entries SET place = place + ? WHERE node_id = ? AND place >= ?", kRoom,
               after->node_id, next);
  return next + kRoom - 2;
}

std::optional<Entry> load_entry(Database& database, EntryId entry) {
  return first_of(select_entries(database, {"id = ?", entry}));
}

std::optional<Entry> last_entry(Database& database, NodeId node, std::int64_t before) {
  return last_where(database, {"node_id = ? AND place < ?", node, before});
}

std::optional<Entry> last_report(Database& database, NodeId node, std::int64_t before) {
  return last_where(database, {"node_id = ? AND place < ? AND kind = 'report'", node, before});
}

std::optional<Entry> last_of_boot(Database& database, NodeId node, const std::string& boot_id) {
  return last_where(database, {"node_id = ? AND place > 0 AND boot_id = ?", node, boot_id});
}

std::optional<Entry> entry_at(Database& database, NodeId node, Timestamp time) {
  return last_where(database, {"node_id = ? AND place > 0 AND first_at + 0 <= ?", node, time});
}

std::optional<EntryId> entry_that_began(Database& database, std::string_view table,
                                        const std::string& subject, const Entry& by) {
  const std::string sql = fmt::format(
      "node_id = ? AND place <= ? AND EXISTS (SELECT 1 FROM {0} WHERE entry_id = entries.id AND "
      "{0}.subject = ?)",
      table);
  const auto entry = last_where(database, {sql, by.node_id, by.position, subject});
  return entry ? std::optional(entry->id) : std::nullopt;
}

std::vector<Entry> entries_from(Database& database, NodeId node, std::int64_t position) {
  return select_entries(database, {"node_id = ? AND place >= ? ORDER BY place", node, position});
}

std::vector<Entry> last_entries(Database& database, NodeId node, std::int64_t most) {
  auto entries = select_entries(
      database, {"node_id = ? AND place > 0 ORDER BY place DESC LIMIT ?", node, most});
  std::ranges::reverse(entries);
  return entries;
}

bool has_report(Database& database, NodeId node, const std::string& report_id) {
  return database.run("SELECT 1 FROM entries WHERE node_id = ? AND report_id = ?", node,
                      report_id) != 0;
}

bool has_subject(Database& database, NodeId node, const std::string& subject) {
  return database.run("SELECT 1 FROM entries WHERE node_id = ? AND subject = ? LIMIT 1", node,
                      subject) != 0;
}

void attach(Database& database, EntryId entry, Attachment kind, std::string_view packed) {
  database.run(
      fmt::format("INSERT INTO {} VALUES (?1, ?2) ON CONFLICT (entry_id) DO UPDATE SET packed = ?2",
                  name_of(kind)),
      entry, Blob{packed});
}

void detach(Database& database, EntryId entry, Attachment kind) {
  database.run(fmt::format("DELETE FROM {} WHERE entry_id = ?", name_of(kind)), entry);
}

OptionalText load_attachment(Database& database, EntryId entry, Attachment kind) {
  return database.bytes(fmt::format("SELECT packed FROM {} WHERE entry_id = ?", name_of(kind)),
                        entry);
}

Listing<Entry> list_bodies(Database& database, NodeId node, Window window) {
  return list_page(database, "entries", select_entries, {"node_id = ? AND has_body = 1", node},
                   window, "first_at");
}

bool prune_bodies(Database& database, Timestamp before) {
  const auto entries =
      database.query("SELECT id FROM entries WHERE has_body = 1 AND replaced < ? LIMIT 200", before)
          .all<EntryId>();
  for (const EntryId entry : entries) {
    database.run("UPDATE entries SET has_body = 0 WHERE id = ?", entry);
    detach(database, entry, Attachment::body);
    detach(database, entry, Attachment::moved_values);
  }
  return !entries.empty();
}

std::optional<Inventory> read_stored_inventory(std::string_view gzipped, EntryId entry,
                                               const OptionalText& moved) {
  try {
    Json json = parse_json(gunzip(gzipped));
    if (moved) set_values(json, parse_json(gunzip(*moved)));
    return decode_inventory(json);
  } catch (const Error& error) {
    spdlog::warn("inventory {} is damaged: {}", entry, error.what());
    return std::nullopt;
  }
}

std::optional<Inventory> load_inventory(Database& database, EntryId entry) {
  const OptionalText body = load_attachment(database, entry, Attachment::body);
  const OptionalText moved = load_attachment(database, entry, Attachment::moved_values);
  return body ? read_stored_inventory(*body, entry, moved) : std::nullopt;
}

std::optional<StoredReport> load_stored_report(Database& database, const Entry& entry) {
  // It is one statement, so that the body and its heartbeat are read from the same state.
  Rows rows = database.query(
      "SELECT bodies.packed, CASE WHEN length(moved) > 0 THEN moved ELSE moved_values.packed END, "
      "coalesce(last_at, ?3) FROM bodies LEFT JOIN moved_values ON moved_values.entry_id = ?2 LEFT "
      "JOIN heartbeats ON node_id = ?1 AND heartbeats.entry_id = ?2 WHERE bodies.entry_id = ?2",
      entry.node_id, entry.id, entry.last.at);
  if (StoredReport report; rows.next(report.body, report.moved, report.moved_at)) return report;
  return std::nullopt;
}

std::optional<Observation> load_observation(Database& database, EntryId entry) {
  if (auto seen = load_record<Observation>(database, entry, Attachment::observation)) return seen;
  const auto inventory = load_inventory(database, entry);
  return inventory ? std::optional(observe(*inventory)) : std::nullopt;
}

Observation last_observation(Database& database, NodeId node, std::int64_t before) {
  return load_observation(database, last_report(database, node, before).value_or(Entry()).id)
      .value_or(Observation{.health = {NodeState::unknown, "its report is damaged"}});
}

std::optional<TimelineState> load_state(Database& database, EntryId entry) {
  return load_record<TimelineState>(database, entry, Attachment::state);
}

TimelineState state_at(Database& database, NodeId node, Timestamp time) {
  return load_state(database, entry_at(database, node, time).value_or(Entry()).id)
      .value_or(TimelineState());
}

TimelineState load_seed(Database& database, EntryId entry) {
  return load_record<TimelineState>(database, entry, Attachment::observation)
      .value_or(TimelineState());
}

FoldStep replay_entry(Database& database, const Entry& entry) {
  FoldStep step{entry.id, entry.first, entry.first, entry.boot_id};
  if (const auto before = last_entry(database, entry.node_id, entry.position.value_or(0))) {
    step.state = load_state(database, before->id).value_or(TimelineState());
  }
  if (const auto seen = load_observation(database, entry.id)) fold_report(step, *seen);
  return step;
}

void save_snapshot(Database& database, EntryId entry, const std::optional<NodeSummary>& node) {
  constexpr NodeId kEveryNode = 0;
  database.update("entries", entry, "snapshot_id, models_id",
                  node ? save_snapshot_part(database, node->id, pack(*node->snapshot)) : 0,
                  node ? save_snapshot_part(database, kEveryNode, pack(*node->models)) : 0);
}

template <class Part>
std::optional<Part> load_snapshot(Database& database, std::int64_t id) {
  const OptionalText packed = database.bytes("SELECT packed FROM snapshots WHERE id = ?", id);
  if (!packed) return std::nullopt;
  if (auto part = unpack<Part>(packed, "snapshot", std::to_string(id))) return part;
  throw DamagedSnapshot("its snapshot {} is damaged; `gpuinv-collector rebuild` mends it", id);
}

template std::optional<Snapshot> load_snapshot(Database&, std::int64_t);
template std::optional<std::vector<DeviceModel>> load_snapshot(Database&, std::int64_t);

}  // namespace gpuinv::collector
