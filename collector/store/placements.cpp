#include "collector/store/placements.h"

#include "collector/store/matching.h"
#include "collector/store/nodes.h"

namespace gpuinv::collector {
namespace {

// A moment that may be missing is stored as its time and its rank.
using MomentColumns = std::pair<std::optional<Timestamp>, std::optional<std::int64_t>>;

MomentColumns columns_of(const std::optional<Moment>& moment) {
  return moment ? MomentColumns(moment->at, moment->rank) : MomentColumns();
}

std::optional<Moment> moment_in(const MomentColumns& columns) {
  const auto& [at, rank] = columns;
  return at ? std::optional(Moment{*at, rank.value_or(0)}) : std::nullopt;
}

constexpr std::string_view kPlacementColumns =
    "entry_id, subject, since_at, since_rank, device, travels, name, serial, address, slot, "
    "last_at, last_rank, until_at, until_rank, node_id, ownership";

// Those of the first ten columns.
auto placement_members(auto& row) {
  auto& card = row.card;
  return std::tie(row.key.entry, row.key.subject, row.since.at, row.since.rank, card.id,
                  card.travels, card.name, card.serial, card.address, card.slot);
}

std::vector<CardKey> card_keys(Rows rows) {
  return rows.all<CardKey>([](CardKey& card) { return std::tie(card.id, card.node); });
}

std::vector<Placement> select_placements(Database& database, const Conditions& where) {
  Rows rows = database.select(fmt::format("{}, lapsed_at, {}, coalesce((SELECT is_inherited FROM "
                                          "entries WHERE id = entry_id), 1) FROM placements",
                                          kPlacementColumns, kNameOfNode),
                              where);
  std::vector<Placement> placements;
  MomentColumns last;
  MomentColumns until;
  for (Placement row; rows.next(placement_members(row), last, until, row.node_id, row.ownership,
                                row.lapsed_at, row.node, row.is_inherited);) {
    row.last = moment_in(last);
    row.until = moment_in(until);
    placements.push_back(row);
  }
  return placements;
}

}  // namespace

void save_placements(Database& database, NodeId node, std::span<const Placement> placements) {
  const std::string sql = fmt::format(
      "INSERT INTO placements ({}) VALUES {} ON CONFLICT (entry_id, subject) DO UPDATE SET "
      "(device, travels, name, serial, address, slot, last_at, last_rank, until_at, until_rank) = "
      "(?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14)",
      kPlacementColumns, placeholders(16));
  for (const Placement& placement : placements) {
    database.run(sql, placement_members(placement), columns_of(placement.last),
                 columns_of(placement.until), node, Ownership::sole);
    const CardLabel& card = placement.card;
    if (!card.travels && !card.serial) continue;
    database.run("INSERT INTO cards VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", node, card.id,
                 card.travels,
                 to_lower((card.travels ? card.id : "") + '\n' + card.serial.value_or("")));
  }
}

std::optional<Placement> load_placement(Database& database, const RowKey& key) {
  return first_of(
      select_placements(database, {"entry_id = ? AND subject = ?", key.entry, key.subject}));
}

void remove_placements(Database& database, std::string_view column, std::int64_t id,
                       CardIds& cards) {
  Rows rows = database.query(
      fmt::format("DELETE FROM placements WHERE {} = ? RETURNING device, travels", column), id);
  for (CardLabel card; rows.next(card.id, card.travels);) {
    if (card.travels) cards.insert(card.id);
  }
}

std::vector<Placement> placements_of(Database& database, const std::string& card,
                                     std::optional<NodeId> node, std::int64_t most) {
  Conditions where("device = ?", card);
  where.add("node_id = ?", node);
  where.sql += " ORDER BY until_at IS NULL DESC, since_rank DESC LIMIT ?";
  where.values.emplace_back(most);
  std::vector<Placement> placements = select_placements(database, where);
  for (Placement& placement : placements) {
    if (!placement.last) placement.last = last_moment_of(database, placement.node_id);
  }
  std::ranges::reverse(placements);
  return placements;
}

std::vector<CardKey> cards_named(Database& database, const std::string& id_or_serial) {
  return card_keys(database.query(
      "SELECT device, CASE WHEN travels = 0 THEN node_id END FROM placements "
      "WHERE serial = ?1 AND device <> ?1 UNION SELECT ?1, NULL "
      "WHERE EXISTS (SELECT 1 FROM placements WHERE device = ?1) ORDER BY 1, 2 LIMIT 64",
      id_or_serial));
}

std::vector<CardKey> cards_like(Database& database, std::string_view part, std::int64_t most) {
  return card_keys(
      database.select("DISTINCT device, CASE WHEN travels = 0 THEN node_id END FROM cards",
                      {R"(names LIKE ? ESCAPE '\' LIMIT ?)", pattern_for_part(part), most}));
}

std::map<std::string, Timestamp> first_placements(Database& database,
                                                  std::span<const std::string> cards) {
  std::map<std::string, Timestamp> times;
  for_each_batch("device", cards, [&](Conditions where) {
    where.sql += " GROUP BY device";
    Rows rows = database.select("device, min(since_at) FROM placements", where);
    for (std::pair<std::string, Timestamp> row; rows.next(row);) times.insert(row);
  });
  return times;
}

std::vector<NodeId> nodes_holding(Database& database, const std::string& card, std::int64_t most) {
  return database
      .select("node_id FROM placements", {"device = ? AND until_at IS NULL LIMIT ?", card, most})
      .all<NodeId>();
}

bool is_known_only_to(Database& database, const std::string& card, NodeId node) {
  return database.run(
             "SELECT 1 FROM placements WHERE device = ?1 AND (node_id <> ?2 OR ownership <> "
             "'sole') "
             "UNION ALL SELECT 1 FROM incidents WHERE device = ?1 AND moved_at IS NOT NULL LIMIT 1",
             card, node) == 0;
}

std::vector<Placement> disputed_placements(Database& database, Conditions where) {
  where.sql += " AND ownership <> 'sole'";
  return select_placements(database, where);
}

void save_ownership(Database& database, const Placement& placement) {
  database.run(
      "UPDATE placements SET ownership = ?, lapsed_at = ? WHERE entry_id = ? AND subject = ?",
      placement.ownership, placement.lapsed_at, placement.key.entry, placement.key.subject);
}

}  // namespace gpuinv::collector
