#include "collector/history/stays.h"

#include <fmt/core.h>

#include "base/find.h"

namespace gpuinv::collector {
namespace {

Moment last_of(const Sighting& sighting) { return sighting.last.value_or(sighting.since); }

bool is_elsewhere(const Sighting& one, const Sighting& other) {
  return one.card.travels && other.card.travels && one.node_id != other.node_id;
}

// Each node saw it both before and after the other did.
bool are_simultaneous(const Sighting& one, const Sighting& other) {
  return std::min(last_of(one).rank, last_of(other).rank) >
         std::max(one.since.rank, other.since.rank);
}

// The first sighting in another node after this one's last, and before its node missed the card.
const Sighting* successor_of(const Sighting& one, const std::vector<Sighting>& all) {
  const auto rank_of = [](const Sighting& sighting) { return sighting.since.rank; };
  auto next = std::ranges::upper_bound(all, last_of(one).rank, {}, rank_of);
  for (; next != all.end() && (!one.until || next->since.rank < one.until->rank); ++next) {
    if (is_elsewhere(one, *next)) return &*next;
  }
  return nullptr;
}

// Sightings that only a reboot parts are one stay.
std::vector<Stay> join_boots(const std::vector<Sighting>& sightings) {
  std::vector<Stay> stays;
  std::map<NodeId, std::size_t> unbroken;
  for (const Sighting& sighting : sightings) {
    const auto earlier = unbroken.extract(sighting.node_id);
    Stay* stay = earlier ? &stays[earlier.mapped()] : nullptr;
    if (stay != nullptr && stay->sighting.until &&
        stay->sighting.until->rank >= sighting.since.rank &&
        stay->sighting.card.address == sighting.card.address) {
      stay->sighting.card = sighting.card;
      stay->sighting.last = sighting.last;
      stay->sighting.until = sighting.until;
      stay->sighting.claim = sighting.claim;
    } else {
      stay = &stays.emplace_back(Stay{sighting});
    }
    stay->open_source = sighting.source;
    stay->until = sighting.until ? std::optional(sighting.until->at) : std::nullopt;
    if (successor_of(sighting, sightings) == nullptr)
      unbroken[sighting.node_id] = stay - stays.data();
  }
  return stays;
}

void weigh_claim(Stay& stay, const std::vector<Sighting>& all, Duration patience) {
  const Sighting& own = stay.sighting;
  const Moment last = last_of(own);
  if (const Sighting* next = successor_of(own, all)) {
    stay.until = std::min(next->since.at, stay.until.value_or(next->since.at));
    stay.claim = Claim::lapsed;
  }
  if (stay.until) return;
  for (const Sighting& other : all) {
    if (!is_elsewhere(own, other)) continue;
    const std::int64_t lead = last_of(other).rank - last.rank;
    if (!other.until && are_simultaneous(own, other) && std::abs(lead) <= patience.count()) {
      stay.claim = Claim::shared;
    } else if (lead > 0 &&
               (!other.until || lead > patience.count() || !are_simultaneous(own, other))) {
      stay.claim = Claim::lapsed;
      stay.until = last.at;
      return;
    }
  }
}

}  // namespace

std::vector<Stay> stays_of(std::vector<Sighting> sightings, Duration patience) {
  std::ranges::stable_sort(sightings, {}, [](const Sighting& one) { return one.since.rank; });
  // A dead card may show its UUID and no more.
  Nameplate known;
  for (const Sighting& sighting : sightings) {
    if (!sighting.card.travels) continue;
    fill(known.serial, sighting.card.serial);
    fill(known.name, sighting.card.name);
  }
  std::vector<Stay> stays = join_boots(sightings);
  std::vector<Sighting> joined;
  joined.reserve(stays.size());
  for (const Stay& stay : stays) joined.push_back(stay.sighting);

  const Sighting* previous = nullptr;
  for (Stay& stay : stays) {
    Sighting& own = stay.sighting;
    weigh_claim(stay, joined, patience);
    if (stay.until) stay.until = std::max(*stay.until, own.since.at);
    if (own.card.travels) {
      fill(own.card.serial, known.serial);
      fill(own.card.name, known.name);
    }
    if (previous != nullptr && is_elsewhere(*previous, own) &&
        last_of(*previous).rank < own.since.rank) {
      stay.from_node = previous->node;
      stay.from_node_id = previous->node_id;
    }
    if (previous == nullptr || last_of(own).rank >= last_of(*previous).rank) previous = &own;
  }
  return stays;
}

Event move_of(const Stay& stay) {
  const Sighting& here = stay.sighting;
  return {.kind = ChangeKind::device_moved,
          .device = here.card.id,
          .before = stay.from_node,
          .after = here.node,
          .from_node = stay.from_node,
          .message = fmt::format("{} moved here from node {}", describe(here.card),
                                 stay.from_node.value_or("")),
          .occurred_at = here.since.at};
}

}  // namespace gpuinv::collector
