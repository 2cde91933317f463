#pragma once

#include <map>
#include <set>

#include "collector/history/facts.h"
#include "collector/store/database.h"

namespace gpuinv::collector {

using CardIds = std::set<std::string>;

// Mends the one with its source, or adds it.
void save_sighting(Database& database, NodeId node, const Sighting& sighting);
// Both add the cards that were concerned, where those travel.
void remove_sightings_of_entry(Database& database, EntryId entry, CardIds& cards);
void remove_sightings_of_node(Database& database, NodeId node, CardIds& cards);

// The newest, and each with its `last`.
std::vector<Sighting> sightings_of(Database& database, const std::string& card,
                                   std::optional<NodeId> node, std::int64_t most);
// The chips of one board share its serial.
std::vector<std::string> cards_named(Database& database, const std::string& id_or_serial);
// Those that have this in their UUID or serial, in any case.
std::vector<std::string> cards_named_like(Database& database, std::string_view part,
                                          std::int64_t most);
// When each of these cards was first seen in any node.
std::map<std::string, Timestamp> first_sightings(Database& database,
                                                 std::span<const std::string> cards);
std::vector<NodeId> nodes_holding(Database& database, const std::string& card);

// Whether this node alone has ever had a word on the card.
bool is_undisputed(Database& database, const std::string& card, NodeId node);
// Those of the node's cards to which it has not the sole claim.
std::map<std::string, Claim> disputed_claims(Database& database, NodeId node);
void set_claim(Database& database, const Source& sighting, Claim claim);

}  // namespace gpuinv::collector
