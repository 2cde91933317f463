// The search for nodes and cards by a part of their name, also among those that have left, and for
// a job's faults by its id.

#include "base/find.h"
#include "collector/api/columns.h"
#include "collector/api/handlers.h"
#include "collector/store/events.h"
#include "collector/store/nodes.h"
#include "collector/store/placements.h"

namespace gpuinv::collector {
namespace {

constexpr std::int64_t kMostFound = 50;

std::vector<FoundNode> found_nodes(const Service& service, Database& database,
                                   const std::string& text) {
  auto named = nodes_named_like(database, text, kMostFound + 1);
  // An exact match goes first, since one node's whole name can be a part of many others.
  if (const auto exact = find_node(database, text)) {
    const auto node = name_of_node(database, *exact);
    std::erase(named, node);
    named.insert(named.begin(), node);
  }
  std::vector<FoundNode> found;
  for (const auto& [name, is_listed] : named) {
    FoundNode& row = found.emplace_back(FoundNode{name});
    if (!is_listed) continue;
    const FleetView view =
        service.fleet.view_of(find_node(database, name).value_or(0), service.stale_after());
    for (const SharedNode& node : view.nodes) {
      row.state = view.state_of(*node);
      row.is_acknowledged = view.is_acknowledged(*node);
    }
  }
  return found;
}

std::optional<State> state_during(const Service& service, const Stay& stay) {
  const FleetView view = service.fleet.view_of(stay.placement.node_id, service.stale_after());
  if (stay.until || view.nodes.empty()) return std::nullopt;
  const NodeSummary& node = *view.nodes.front();
  const auto* device = find_by(node.devices(), &DeviceSummary::id, stay.placement.card.id);
  return device != nullptr ? std::optional(view.state_of(node, *device)) : std::nullopt;
}

std::vector<FoundCard> found_cards(const Service& service, Database& database,
                                   const std::string& text) {
  constexpr std::int64_t kMostPlacements = 1000;
  const auto is_found = [&](const Placement& placement) {
    const CardLabel& card = placement.card;
    return (card.travels && has_part(card.id, text)) || has_part(card.serial.value_or(""), text);
  };
  std::vector<CardKey> cards = cards_named(database, text);
  // It asks for more than are shown, since a card can match once for each of its names.
  if (cards.empty()) cards = cards_like(database, text, 4 * kMostFound);
  std::vector<FoundCard> found;
  for (const CardKey& card : cards) {
    if (std::ssize(found) > kMostFound) break;
    const auto placements = placements_of(database, card.id, card.node, kMostPlacements);
    if (std::ranges::none_of(placements, is_found)) continue;
    const auto stays = stays_of(placements, service.stale_after());
    const auto last = std::find_if(stays.rbegin(), stays.rend(), [&](const Stay& stay) {
      return stay.placement.card.travels || is_found(stay.placement);
    });
    if (last != stays.rend()) found.push_back({*last, state_during(service, *last)});
  }
  return found;
}

}  // namespace

Response get_search(Call& call) {
  const std::string text(trim(call.parameters.text("q").value_or("")));
  Service& service = call.service;
  std::vector<FoundNode> nodes;
  std::vector<FoundCard> cards;
  Listing<ListedFault> faults;
  service.read([&](Database& database) {
    if (text.empty()) return;
    faults = list_faults(database, {.job = {{text}}}, first_window(kMostFound + 1));
    nodes = found_nodes(service, database, text);
    if (nodes.empty() || may_name_a_card(text)) cards = found_cards(service, database, text);
  });
  return json_response({{"nodes", as_json(nodes)},
                        {"devices", as_json(cards)},
                        {"faults", as_json(faults.rows)},
                        {"has_more", std::max({std::ssize(nodes), std::ssize(cards),
                                               std::ssize(faults.rows)}) > kMostFound}});
}

}  // namespace gpuinv::collector
