#include "collector/model/stays.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/find.h"
#include "inventory/fabric.h"

namespace gpuinv::collector {
namespace {

Moment last_of(const Placement& placement) { return placement.last.value_or(placement.since); }

bool is_elsewhere(const Placement& one, const Placement& other) {
  return one.card.travels && other.card.travels && one.node_id != other.node_id;
}

// The node has a device in the card's place that has not reported its UUID.
bool is_presumed(const Placement& placement) {
  return placement.last && placement.last->rank < placement.since.rank;
}

// Whether the two nodes reported the card during overlapping times.
bool are_simultaneous(const Placement& one, const Placement& other) {
  return std::min(last_of(one).rank, last_of(other).rank) >
         std::max(one.since.rank, other.since.rank);
}

// The first time that another node was sure to have the card, after this one last was.
const Placement* next_elsewhere(const Placement& one, const std::vector<Placement>& all) {
  const auto rank_of = [](const Placement& placement) { return placement.since.rank; };
  auto next = std::ranges::upper_bound(all, last_of(one).rank, {}, rank_of);
  for (; next != all.end(); ++next) {
    if (is_elsewhere(one, *next) && !is_presumed(*next)) return &*next;
  }
  return nullptr;
}

// The same, if that was before this node missed the card.
const Placement* successor_of(const Placement& one, const std::vector<Placement>& all) {
  const Placement* next = next_elsewhere(one, all);
  return next != nullptr && (!one.until || next->since.rank < one.until->rank) ? next : nullptr;
}

// Placements that only a reboot separates are one stay.
std::vector<Stay> join_boots(const std::vector<Placement>& placements) {
  std::vector<Stay> stays;
  std::map<NodeId, std::size_t> unbroken;
  for (const Placement& placement : placements) {
    const auto earlier = unbroken.extract(placement.node_id);
    Stay* stay = earlier ? &stays[earlier.mapped()] : nullptr;
    if (stay != nullptr && stay->placement.until &&
        stay->placement.until->rank >= placement.since.rank &&
        stay->placement.card.address == placement.card.address) {
      stay->placement.card = placement.card;
      stay->placement.last = placement.last;
      stay->placement.until = placement.until;
    } else {
      stay = &stays.emplace_back(Stay{placement});
    }
    stay->last_key = placement.key;
    stay->until = placement.until ? std::optional(placement.until->at) : std::nullopt;
    if (successor_of(placement, placements) == nullptr)
      unbroken[placement.node_id] = stay - stays.data();
  }
  return stays;
}

void weigh_ownership(Stay& stay, const std::vector<Placement>& all, Duration patience) {
  const Placement& own = stay.placement;
  const Moment last = last_of(own);
  if (const Placement* next = next_elsewhere(own, all)) stay.moved_at = next->since.at;
  if (const Placement* next = successor_of(own, all)) {
    stay.until = std::min(next->since.at, stay.until.value_or(next->since.at));
    stay.ownership = Ownership::lapsed;
  }
  if (stay.until) return;
  for (const Placement& other : all) {
    if (!is_elsewhere(own, other)) continue;
    const std::int64_t lead = last_of(other).rank - last.rank;
    if (!other.until && are_simultaneous(own, other) && std::abs(lead) <= patience.count()) {
      stay.ownership = Ownership::shared;
    } else if (lead > 0 &&
               (!other.until || lead > patience.count() || !are_simultaneous(own, other))) {
      stay.ownership = Ownership::lapsed;
      stay.until = last.at;
      return;
    }
  }
}

bool follows_from_a_card(const CriticalIncident& incident,
                         const std::vector<CriticalIncident>& all) {
  if (incident.code != "too_few_gpus" && incident.code != "slurm_mismatch") return false;
  const Timestamp start = incident.whole.started_at;
  return std::ranges::any_of(all, [&](const CriticalIncident& other) {
    const Failure& failure = other.whole;
    return failure.device && !failure.device->starts_with(kAdapterIdStart) &&
           failure.started_at <= start && failure.ended_at.value_or(start + 1) > start;
  });
}

}  // namespace

std::vector<Stay> claimed_stays_of(std::vector<Placement> placements, Duration patience) {
  std::ranges::stable_sort(placements, {}, [](const Placement& one) { return one.since.rank; });
  // A dead card may show only its UUID, so its serial and name come from its other placements.
  CardLabel known;
  for (const Placement& placement : placements) {
    if (!placement.card.travels) continue;
    fill(known.serial, placement.card.serial);
    fill(known.name, placement.card.name);
  }
  std::vector<Stay> stays = join_boots(placements);
  std::vector<Placement> joined;
  joined.reserve(stays.size());
  for (const Stay& stay : stays) joined.push_back(stay.placement);

  const Placement* previous = nullptr;
  for (Stay& stay : stays) {
    Placement& own = stay.placement;
    weigh_ownership(stay, joined, patience);
    if (stay.until) stay.until = std::max(*stay.until, own.since.at);
    if (own.card.travels) {
      fill(own.card.serial, known.serial);
      fill(own.card.name, known.name);
    }
    if (is_presumed(own)) continue;
    if (previous != nullptr && is_elsewhere(*previous, own) &&
        last_of(*previous).rank < own.since.rank) {
      stay.from_node = previous->node;
    }
    if (previous == nullptr || last_of(own).rank >= last_of(*previous).rank) previous = &own;
  }
  return stays;
}

std::vector<Stay> stays_of(std::vector<Placement> placements, Duration patience) {
  std::vector<Stay> stays = claimed_stays_of(std::move(placements), patience);
  std::erase_if(stays, [](const Stay& stay) {
    return is_presumed(stay.placement) && stay.moved_at && stay.moved_at <= stay.placement.since.at;
  });
  return stays;
}

Event move_of(const Stay& stay) {
  const Placement& here = stay.placement;
  return {.kind = ChangeKind::device_moved,
          .device = here.card.id,
          .before = stay.from_node,
          .after = here.node,
          .from_node = stay.from_node,
          .message = fmt::format("{} moved here from node {}", describe(here.card),
                                 stay.from_node.value_or("")),
          .occurred_at = here.since.at,
          .entry = here.key.entry,
          .node_id = here.node_id};
}

std::vector<Failure> failures_of(const std::vector<CriticalIncident>& incidents) {
  std::vector<Failure> failures;
  for (const CriticalIncident& incident : incidents) {
    if (follows_from_a_card(incident, incidents)) continue;
    Failure failure = incident.whole;
    if (const auto& moved = incident.moved_at) {
      if (*moved < failure.started_at) continue;
      failure.ended_at = std::min(*moved, failure.ended_at.value_or(*moved));
    }
    failures.push_back(std::move(failure));
  }
  return failures;
}

Move move_during(const Incident& incident, const std::vector<Stay>& stays) {
  const auto stay = std::find_if(stays.rbegin(), stays.rend(), [&](const Stay& one) {
    return one.placement.node_id == incident.node_id &&
           one.placement.since.at <= incident.started_at;
  });
  if (stay == stays.rend() || !stay->moved_at) return {};
  return {stay->moved_at,
          stay->ownership == Ownership::lapsed && incident.started_at <= *stay->moved_at};
}

}  // namespace gpuinv::collector
