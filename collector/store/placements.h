#pragma once

// The table of placements, which has a row for each card in each boot, and the far smaller one in
// which cards are searched.

#include <map>
#include <set>

#include "collector/model/facts.h"
#include "collector/store/database.h"

namespace gpuinv::collector {

using CardIds = std::set<std::string>;

// Each replaces the one with its key, or is added.
void save_placements(Database& database, NodeId node, std::span<const Placement> placements);
std::optional<Placement> load_placement(Database& database, const RowKey& key);
// Removes those with this "entry_id" or "node_id". Adds their cards to `cards`, if those travel.
void remove_placements(Database& database, std::string_view column, std::int64_t id,
                       CardIds& cards);

// The card's open placements and its newest ones, oldest first, and each with its `last`.
std::vector<Placement> placements_of(Database& database, const std::string& card,
                                     std::optional<NodeId> node, std::int64_t most);

// An id that is no UUID can be that of other cards in other nodes.
struct CardKey {
  std::string id;
  std::optional<NodeId> node;  // Where such a card was named by its serial.

  auto operator<=>(const CardKey&) const = default;  // NOLINT(modernize-use-nullptr)
};

// The chips of one board share its serial.
std::vector<CardKey> cards_named(Database& database, const std::string& id_or_serial);
// Cards that have had this in their UUID or serial, in any case.
std::vector<CardKey> cards_like(Database& database, std::string_view part, std::int64_t most);
// When each of these cards was first seen in any node.
std::map<std::string, Timestamp> first_placements(Database& database,
                                                  std::span<const std::string> cards);
std::vector<NodeId> nodes_holding(Database& database, const std::string& card, std::int64_t most);

// Whether no other node has reported the card, and nothing stored still assumes that one has.
bool is_known_only_to(Database& database, const std::string& card, NodeId node);
// The placements of cards that another node also has a claim to.
std::vector<Placement> disputed_placements(Database& database, Conditions where);
void save_ownership(Database& database, const Placement& placement);

}  // namespace gpuinv::collector
