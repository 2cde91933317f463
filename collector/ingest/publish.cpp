#include "collector/ingest/publish.h"

#include "base/find.h"
#include "collector/ingest/actions.h"
#include "collector/store/incidents.h"
#include "health/peers.h"

namespace gpuinv::collector {
namespace {

StoredFinding duplicate_uuid(const std::string& card) {
  return {"duplicate_uuid", Severity::warning, card,
          fmt::format("another node that is running also reports {}", card),
          "The device's history names the other node. Look for a cloned image that replays an "
          "inventory, or for one machine with two agents."};
}

bool has_left(const StoredFinding& finding, const TimelineState& state, const CardIds& elsewhere) {
  const KnownCard* known = find_card(state, finding.device);
  if (known == nullptr) return finding.device.has_value();
  return known->status == CardStatus::gone || elsewhere.contains(known->card.id);
}

Ending outcome_of(const Incident& raised, const TimelineState& state, const CardIds& elsewhere) {
  if (!state.hostname) return Ending::retired;
  if (!has_left(raised.finding, state, elsewhere)) return Ending::recovered;
  const bool is_replaced = std::ranges::any_of(state.cards, [&](const KnownCard& known) {
    return known.card.place() == raised.affected.address && known.card.id != raised.finding.device;
  });
  return is_replaced ? Ending::replaced : Ending::removed;
}

// Begins and ends the incidents that the collector raises itself, from what several machines
// report.
void follow_raised(const Transaction& transaction, const NodeRecord& node,
                   const TimelineState& state, const CardIds& elsewhere,
                   std::vector<StoredFinding> findings) {
  Database& database = transaction.database;
  for (Incident& open : raised_incidents(database, node.id)) {
    const auto still = std::erase_if(findings, [&](const StoredFinding& finding) {
      return finding.code == open.finding.code && finding.device == open.finding.device;
    });
    if (still > 0) continue;
    open.ended_at = std::max(transaction.now(), open.started_at);
    open.outcome = outcome_of(open, state, elsewhere);
    save_incident(database, node.id, open);
    if (node.is_listed) transaction.tell(node.id, end_of(open));
  }
  for (const StoredFinding& finding : findings) {
    const Incident incident{.finding = finding,
                            .started_at = transaction.now(),
                            .affected = affected_by(finding, state)};
    save_incident(database, node.id, incident);
    transaction.tell(node.id, start_of(incident));
  }
}

// Gives each placement the ownership of the stay that ends with it, and adds the nodes of those
// that have changed.
void save_ownerships(Database& database, const std::vector<Placement>& placements,
                     const std::vector<Stay>& stays, std::set<NodeId>& changed) {
  for (const Placement& was : placements) {
    const Stay* stay = find_by(stays, &Stay::last_key, was.key);
    Placement now{.key = was.key, .ownership = stay != nullptr ? stay->ownership : Ownership::sole};
    if (stay != nullptr && now.ownership == Ownership::lapsed) now.lapsed_at = stay->until;
    if (!was.key.entry || (now.ownership == was.ownership && now.lapsed_at == was.lapsed_at))
      continue;
    save_ownership(database, now);
    changed.insert(was.node_id);
  }
}

// Decides which node has a card that several have reported, makes events of its moves, and ends the
// outages that those end. Adds the nodes for which anything has changed.
void settle_ownership(const Transaction& transaction, const std::string& card,
                      std::set<NodeId>& changed) {
  Database& database = transaction.database;
  // A UUID that many nodes show at once, as from a cloned image, must cost no more than another.
  constexpr std::int64_t kCrowd = 8;
  const std::int64_t most = std::ssize(nodes_holding(database, card, kCrowd)) < kCrowd ? 1000 : 48;
  const auto placements = placements_of(database, card, std::nullopt, most);
  const auto stays = claimed_stays_of(placements, transaction.stale_after);
  const bool are_all = std::ssize(placements) < most;
  save_ownerships(database, placements, stays, changed);

  std::vector<Event> moves;
  for (const Stay& stay : stays) {
    if (stay.from_node && !stay.placement.is_inherited) moves.push_back(move_of(stay));
  }
  std::vector<Event> told = moves_of_card(database, card);
  std::erase_if(told, [&](const Event& event) {
    return !are_all && find_by(moves, &Event::entry, event.entry) == nullptr;
  });
  replace_moves(transaction, told, std::move(moves));

  const Timestamp since = are_all ? 0 : stays.front().placement.since.at;
  for (const Incident& incident : incidents_of_card_since(database, card, since)) {
    if (save_move(database, incident.id, move_during(incident, stays)))
      changed.insert(incident.node_id);
  }
}

std::vector<Placement> open_disputes(Database& database, NodeId node) {
  return disputed_placements(database, {"node_id = ? AND until_at IS NULL", node});
}

std::vector<StoredFinding> slow_cards_of(Database& database, NodeId node) {
  std::vector<StoredFinding> slow;
  for (Incident& open : raised_incidents(database, node)) {
    if (open.finding.code == kSlowerThanPeers.code) slow.push_back(std::move(open.finding));
  }
  return slow;
}

// False if another machine claims the node's name or one of its cards.
bool judge_and_save(const Transaction& transaction, NodeRecord& node, const TimelineState& state,
                    const Observation* seen, const std::vector<StoredFinding>& slow) {
  Database& database = transaction.database;
  node.is_listed = state.hostname.has_value();
  node.machine_serial = state.chassis.serial;
  std::vector<StoredFinding> raised;
  CardIds elsewhere;
  bool is_undisputed = true;
  if (node.is_listed) {
    if (auto clash = name_clash(node)) raised.push_back(std::move(*clash));
    for (const Placement& placement : open_disputes(database, node.id)) {
      if (placement.ownership == Ownership::shared)
        raised.push_back(duplicate_uuid(placement.card.id));
      if (placement.ownership == Ownership::lapsed) elsewhere.insert(placement.card.id);
    }
    is_undisputed = raised.empty() && elsewhere.empty();
    for (const StoredFinding& finding : slow) {
      if (!has_left(finding, state, elsewhere)) raised.push_back(finding);
    }
    NodeSummary shown;
    take_snapshot(shown, seen != nullptr ? *seen : last_observation(database, node.id), state);
    add_fleet_findings(shown, raised, elsewhere);
    node.health = {shown.snapshot->state, shown.snapshot->problem};
    node.gpus = shown.gpu_count();
  }
  NodeDetails& details = node.details;
  if (details.slurm_without_missing &&
      find_by(state.cards, &KnownCard::status, CardStatus::gone) == nullptr) {
    details.slurm = std::exchange(details.slurm_without_missing, std::nullopt);
    details.slurm_error.reset();
  }
  follow_raised(transaction, node, state, elsewhere, raised);
  follow_acknowledgements(transaction, node);
  save_node(database, node);
  return is_undisputed;
}

}  // namespace

std::optional<StoredFinding> name_clash(const NodeRecord& node) {
  const auto others = std::ranges::count_if(node.recent.other_boots, &OtherBoot::is_alive);
  if (others == 0) return std::nullopt;
  return StoredFinding{"name_clash", Severity::warning, std::nullopt,
                       fmt::format("{} machines report as {}, and only one of them is followed",
                                   others + 1, node.hostname),
                       "Give each machine a host name of its own, or set node_name."};
}

void judge_again(const Transaction& transaction, NodeId id,
                 const std::vector<StoredFinding>& slow) {
  NodeRecord node = load_node(transaction.database, id);
  judge_and_save(transaction, node, Timeline(transaction, id).state(), nullptr, slow);
}

bool publish(const Transaction& transaction, NodeRecord& node, Timeline& timeline,
             const Observation* seen) {
  Database& database = transaction.database;
  const TimelineState& state = timeline.state();
  for (const Placement& one : open_disputes(database, node.id))
    timeline.touched.insert(one.card.id);
  std::set<NodeId> others;
  for (const std::string& card : timeline.touched) {
    if (!is_known_only_to(database, card, node.id)) settle_ownership(transaction, card, others);
  }
  const bool is_undisputed =
      judge_and_save(transaction, node, state, seen, slow_cards_of(database, node.id));
  others.erase(node.id);
  for (const NodeId id : others) judge_again(transaction, id, slow_cards_of(database, id));
  return is_undisputed;
}

}  // namespace gpuinv::collector
