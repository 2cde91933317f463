#include "collector/store/nodes.h"

#include <set>

#include "base/text.h"
#include "collector/store/entries.h"
#include "collector/store/matching.h"

namespace gpuinv::collector {
namespace {

std::string short_form(std::string_view name) { return to_lower(name.substr(0, name.find('.'))); }

constexpr std::string_view kNodeColumns =
    "hostname, machine_serial, is_listed, first_seen, last_seen, state, problem, gpus, details";

// All but the details, which are packed.
auto node_members(auto& node) {
  return std::tie(node.hostname, node.machine_serial, node.is_listed, node.first_seen,
                  node.last_seen, node.health.state, node.health.problem, node.gpus);
}

void absorb(Database& database, NodeRecord& node, const Heartbeat& heartbeat) {
  node.last_seen = heartbeat.arrived;
  node.details.collected_at = heartbeat.collected_at;
  if (auto entry = load_entry(database, heartbeat.entry)) {
    entry->last = heartbeat.moment;
    entry->longest_gap = std::max(entry->longest_gap, heartbeat.longest_gap);
    update_entry(database, *entry);
    attach(database, entry->id, Attachment::moved_values, heartbeat.values);
    node.recent.add({heartbeat.report_id, entry->boot_id, heartbeat.moment});
  }
  save_node(database, node);
}

// None if they are damaged.
std::optional<std::vector<CardErrors>> load_error_counts(Database& database, NodeId node) {
  const auto packed = database.bytes("SELECT packed FROM error_counts WHERE node_id = ?", node);
  if (!packed) return std::vector<CardErrors>();
  return unpack<std::vector<CardErrors>>(packed, "list of the error counts of node",
                                         std::to_string(node));
}

// A node may know a card that has fallen off the bus only by its address.
std::vector<CardErrors> under_known_ids(Database& database, NodeId node,
                                        std::vector<CardErrors> read, const Moment& report) {
  if (std::ranges::none_of(read, is_made_from_address, &CardErrors::id)) return read;
  const TimelineState state = state_at(database, node, report.at);
  for (CardErrors& card : read) card.id = known_id_of(state, card.id).value_or(card.id);
  return read;
}

std::vector<CardErrors> count_errors_again(Database& database, NodeId node) {
  std::vector<CardErrors> highest;
  for (const Entry& entry : entries_from(database, node, 0)) {
    const auto inventory = load_inventory(database, entry.id);
    if (!inventory) continue;
    keep_highest(highest, under_known_ids(database, node, errors_in(*inventory), entry.last));
  }
  return highest;
}

constexpr std::string_view kHeartbeatColumns =
    "node_id, mark, entry_id, report_id, arrived, collected_at, last_at, last_rank, last_uptime, "
    "longest_gap";

constexpr auto kHeartbeatMembers = [](auto& row) {
  return std::tie(row.node, row.mark, row.entry, row.report_id, row.arrived, row.collected_at,
                  row.moment.at, row.moment.rank, row.moment.uptime_ms, row.longest_gap);
};

// Removes the node's heartbeat, and gives it.
std::optional<Heartbeat> take_heartbeat(Database& database, NodeId node) {
  const std::string sql = fmt::format(
      "DELETE FROM heartbeats WHERE node_id = ? RETURNING moved, {}", kHeartbeatColumns);
  return first_of(database.query(sql, node).all<Heartbeat>(
      [](auto& row) { return std::tuple_cat(std::tie(row.values), kHeartbeatMembers(row)); }));
}

}  // namespace

std::optional<NodeId> find_node(Database& database, std::string_view name) {
  const NodeId node = database.run("SELECT node_id FROM names WHERE name = ?", to_lower(name));
  return node != 0 ? std::optional(node) : std::nullopt;
}

std::vector<NodeId> nodes_called(Database& database, const std::vector<std::string>& names) {
  std::set<std::string> unmatched;
  for (const std::string& name : names) unmatched.insert(to_lower(name));
  std::vector<NodeId> nodes;
  for (const std::string column : {"name", "short_name"}) {
    for_each_batch(column, std::vector(unmatched.begin(), unmatched.end()), [&](const auto& where) {
      Rows rows = database.select(column + ", node_id FROM names", where);
      std::string name;
      for (NodeId node = 0; rows.next(name, node); unmatched.erase(name)) nodes.push_back(node);
    });
  }
  return nodes;
}

std::vector<NodeId> nodes_with_related_name(Database& database, std::string_view name) {
  return database
      .query("SELECT node_id FROM names WHERE name = ? OR short_name = ? LIMIT 8", short_form(name),
             to_lower(name))
      .all<NodeId>();
}

std::vector<NodeId> nodes_with_serial(Database& database, const std::string& machine_serial) {
  return database.query("SELECT id FROM nodes WHERE machine_serial = ? LIMIT 2", machine_serial)
      .all<NodeId>();
}

std::vector<NodeId> all_nodes(Database& database) {
  return database.query("SELECT id FROM nodes WHERE hostname <> '' ORDER BY id").all<NodeId>();
}

std::vector<NodeId> nodes_saved_since(Database& database, std::int64_t& revision) {
  return database.select("revision, id FROM nodes", {"revision > ? ORDER BY revision", revision})
      .all<NodeId>([&](NodeId& node) { return std::tie(revision, node); });
}

std::pair<std::string, bool> name_of_node(Database& database, NodeId node) {
  std::pair<std::string, bool> row;
  database.select("hostname, is_listed FROM nodes", {"id = ?", node}).next(row);
  return row;
}

std::vector<std::pair<std::string, bool>> nodes_named_like(Database& database,
                                                           std::string_view part,
                                                           std::int64_t most) {
  Rows rows = database.query(
      R"(SELECT hostname, is_listed FROM nodes WHERE id IN )"
      R"((SELECT node_id FROM names WHERE name LIKE ? ESCAPE '\' ORDER BY node_id LIMIT ?) ORDER BY id)",
      pattern_for_part(part), most);
  return rows.all<std::pair<std::string, bool>>();
}

NodeRecord add_node(Database& database, const std::string& hostname) {
  const NodeId node = database.insert(
      "nodes", "hostname, is_listed, first_seen, last_seen, revision", hostname, false, 0, 0, 0);
  give_name(database, node, hostname);
  return {node, hostname};
}

void give_name(Database& database, NodeId node, std::string_view name) {
  database.run(
      "INSERT INTO names VALUES (?1, ?2, ?3) ON CONFLICT (name) DO UPDATE SET node_id = ?3",
      to_lower(name), short_form(name), node);
}

std::vector<NodeRecord> select_node_records(Database& database, const Conditions& where) {
  Rows rows = database.select(fmt::format("id, {} FROM nodes", kNodeColumns), where);
  std::vector<NodeRecord> nodes;
  OptionalText packed;
  for (NodeRecord node; rows.next(node.id, node_members(node), packed);) {
    nodes.emplace_back(node).details =
        unpack<NodeDetails>(packed, "row of node", node.hostname).value_or(NodeDetails());
  }
  return nodes;
}

NodeRecord load_node(Database& database, NodeId node) {
  NodeRecord record =
      first_of(select_node_records(database, {"id = ?", node})).value_or(NodeRecord{node});
  OptionalText recent;
  database
      .select(
          "recent_reports, EXISTS (SELECT 1 FROM incidents WHERE node_id = nodes.id AND ended_at "
          "IS NULL AND incidents.id + 0 < 0) FROM nodes",
          {"id = ?", node})
      .next(recent, record.is_silent);
  record.recent =
      unpack<RecentReports>(recent, "list of the recent reports of node", record.hostname)
          .value_or(RecentReports());
  const auto heartbeat = take_heartbeat(database, node);
  if (heartbeat && !heartbeat->values.empty()) absorb(database, record, *heartbeat);
  return record;
}

void save_node(Database& database, const NodeRecord& node) {
  database.update("nodes", node.id, fmt::format("{}, recent_reports, revision", kNodeColumns),
                  node_members(node), Blob{pack(node.details)}, Blob{pack(node.recent)},
                  last_revision(database) + 1);
}

void erase_node(Database& database, NodeId node) {
  for (const std::string_view table : names_of(Attachment{})) {
    database.run(
        fmt::format("DELETE FROM {} WHERE entry_id IN (SELECT id FROM entries WHERE node_id = ?)",
                    table),
        node);
  }
  database.run(
      "DELETE FROM covers WHERE incident_id IN (SELECT id FROM incidents WHERE node_id = ?)", node);
  for (const char* table :
       {"entries", "snapshots", "events", "incidents", "placements", "cards", "error_counts",
        "faults", "tests", "names", "heartbeats", "acknowledgements"}) {
    database.run(fmt::format("DELETE FROM {} WHERE node_id = ?", table), node);
  }
  save_node(database, {node});  // An empty row stays, so that other readers see the erasure.
}

std::int64_t last_revision(Database& database) {
  return database.run("SELECT max(revision) FROM nodes");
}

void save_error_counts(Database& database, NodeId node, const std::vector<CardErrors>& read,
                       const Moment& report) {
  auto highest = load_error_counts(database, node);
  if (highest && read.empty()) return;
  if (!highest) highest = count_errors_again(database, node);
  keep_highest(*highest, under_known_ids(database, node, read, report));
  database.run(
      "INSERT INTO error_counts VALUES (?1, ?2) ON CONFLICT (node_id) DO UPDATE SET packed = ?2",
      node, Blob{pack(*highest)});
}

ErrorCounts highest_counts(Database& database, NodeId node, const CardLabel& card) {
  const auto cards = load_error_counts(database, node);
  if (!cards)
    throw DatabaseError("a node's error counts are damaged; `gpuinv-collector rebuild` mends them");
  ErrorCounts highest;
  for (const CardErrors& one : *cards) {
    if (one.id == card.id && (card.travels || one.serial == card.serial))
      keep_highest(highest, one.counts);
  }
  return highest;
}

void add_heartbeat(Database& database, const Heartbeat& heartbeat) {
  database.insert("heartbeats", fmt::format("{}, moved", kHeartbeatColumns),
                  kHeartbeatMembers(heartbeat), Blob{heartbeat.values});
}

bool replace_heartbeat(Database& database, const Heartbeat& heartbeat) {
  const std::int64_t earlier = database.run(
      "DELETE FROM heartbeats WHERE node_id = ? AND mark = ? AND (last_rank <= ? OR last_uptime < "
      "?) RETURNING id",
      heartbeat.node, heartbeat.mark, heartbeat.moment.rank, heartbeat.moment.uptime_ms);
  if (earlier != 0) add_heartbeat(database, heartbeat);
  return earlier != 0;
}

std::vector<Heartbeat> select_heartbeats(Database& database, const Conditions& where) {
  return database.select(fmt::format("id, {} FROM heartbeats", kHeartbeatColumns), where)
      .all<Heartbeat>(
          [](auto& row) { return std::tuple_cat(std::tie(row.id), kHeartbeatMembers(row)); });
}

Moment last_moment_of(Database& database, NodeId node) {
  const auto heartbeat = first_of(select_heartbeats(database, {"node_id = ?", node}));
  return heartbeat ? heartbeat->moment : last_report(database, node).value_or(Entry()).last;
}

}  // namespace gpuinv::collector
