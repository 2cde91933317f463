#include "collector/store/event_tallies.h"

#include <set>

#include "collector/store/matching.h"

namespace gpuinv::collector {
namespace {

constexpr std::int64_t kIdsInBlock = 4096;

Stretch whole_block(std::int64_t block) {
  return {block * kIdsInBlock, (block + 1) * kIdsInBlock - 1};
}

// Ids rise in the order of the commits, so no event joins a block before the last.
std::vector<std::int64_t> untallied_blocks(Database& database) {
  const auto tallied =
      database.query("SELECT DISTINCT block FROM event_tallies ORDER BY block").all<std::int64_t>();
  std::vector<std::int64_t> blocks;
  for (std::int64_t block = last_event_id(database) / kIdsInBlock - 1; block >= 0; --block) {
    if (!std::ranges::binary_search(tallied, block)) blocks.push_back(block);
  }
  return blocks;
}

// The tallies know nothing of nodes and devices.
void add_blocks_with(Database& database, std::string_view column, const auto& values,
                     std::set<std::int64_t>& blocks) {
  for_each_batch(column, values, [&](const Conditions& where) {
    Rows rows = database.execute(
        fmt::format("SELECT DISTINCT id / {} FROM events WHERE {}", kIdsInBlock, where.sql),
        where.values);
    for (std::int64_t block = 0; rows.next(block);) blocks.insert(block);
  });
}

// For each block that has one. Those that hold no match have a count of 0.
std::map<std::int64_t, Stretch> read_tallies(Database& database, const EventFilter& filter) {
  const std::string_view time = filter.time_column();
  Conditions where;
  add_choice(where, "kind", filter.kind);
  add_choice(where, "severity", filter.severity);
  where.add(fmt::format("max_{} >= ?", time), filter.since);
  where.add(fmt::format("min_{} <= ?", time), filter.until);
  Rows rows = database.execute(
      fmt::format("SELECT block, sum(number), min(min_id), max(max_id), min(min_{0}), max(max_{0}) "
                  "FROM event_tallies WHERE kind IS NULL OR ({1}) GROUP BY block",
                  time, where.sql),
      where.values);
  std::map<std::int64_t, Stretch> tallies;
  Stretch row;
  Timestamp first = 0;
  Timestamp last = 0;
  for (std::int64_t block = 0, count = 0;
       rows.next(block, count, row.first_id, row.last_id, first, last);) {
    const bool is_within =
        filter.since.value_or(first) <= first && last <= filter.until.value_or(last);
    row.count = count == 0 || is_within ? std::optional(count) : std::nullopt;
    tallies[block] = row;
  }
  return tallies;
}

}  // namespace

bool has_untallied_events(Database& database) { return !untallied_blocks(database).empty(); }

void tally_events(Database& database) {
  constexpr std::size_t kAtOnce = 32;
  std::vector<std::int64_t> blocks = untallied_blocks(database);
  blocks.resize(std::min(blocks.size(), kAtOnce));
  for (const std::int64_t block : blocks) {
    database.run("INSERT INTO event_tallies (block) VALUES (?)", block);
    database.run(
        "INSERT INTO event_tallies SELECT ?, kind, severity, count(*), min(id), max(id), "
        "min(time), max(time), min(occurred_at), max(occurred_at) FROM events "
        "WHERE id BETWEEN ? AND ? GROUP BY kind, severity",
        block, whole_block(block).first_id, whole_block(block).last_id);
  }
}

void forget_tallies(Database& database, std::string_view column, std::int64_t value) {
  database.run(
      fmt::format(
          "DELETE FROM event_tallies WHERE block IN (SELECT id / {} FROM events WHERE {} = ?)",
          kIdsInBlock, column),
      value);
}

std::vector<Stretch> stretches_for(Database& database, const EventFilter& filter) {
  const std::int64_t last_id = last_event_id(database);
  if (filter.is_narrow()) return {{0, last_id}};
  const auto tallies = read_tallies(database, filter);
  std::set<std::int64_t> with_unwanted;
  add_blocks_with(database, "node_id", filter.node.unwanted, with_unwanted);
  add_blocks_with(database, "device", filter.device.unwanted, with_unwanted);
  std::vector<Stretch> stretches;
  for (std::int64_t block = last_id / kIdsInBlock; block >= 0; --block) {
    const auto tally = tallies.find(block);
    Stretch stretch = tally != tallies.end() ? tally->second : whole_block(block);
    if (stretch.count == 0) continue;
    if (with_unwanted.contains(block)) stretch.count.reset();
    stretches.push_back(stretch);
  }
  return stretches;
}

}  // namespace gpuinv::collector
