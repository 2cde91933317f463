#include "collector/model/timeline_state.h"

#include <fmt/core.h>

#include "base/find.h"
#include "base/text.h"

namespace gpuinv::collector {
namespace {

// Each kernel keeps a little more or less for itself.
bool is_same_memory(const std::string& before, const std::string& after) {
  const Bytes was = parse_number<Bytes>(before).value_or(0);
  const Bytes is = parse_number<Bytes>(after).value_or(0);
  return std::abs(was - is) <= std::max(768 * kMiB, was / 100);
}

void follow_value(FoldStep& step, EventKind kind, std::string_view label, TrackedValues& known,
                  const TrackedValues::value_type& now) {
  const std::string before = std::exchange(known.insert(now).first->second, now.second);
  if (!differs(before, now.second)) return;
  if (kind == EventKind(FleetChange::host_memory_changed) && is_same_memory(before, now.second)) {
    return;
  }
  step.tell({.kind = kind,
             .before = before,
             .after = now.second,
             .message = fmt::format("{} changed from {} to {}", label, before, now.second)});
}

void follow_node(FoldStep& step, const Observation& seen) {
  TimelineState& state = step.state;
  if (!state.hostname) {
    step.tell({.kind = FleetChange::node_first_seen,
               .message = "first report, with " + count_of(seen.cards.size(), "device")});
  } else if (differs(state.hostname, seen.hostname)) {
    step.tell({.kind = FleetChange::node_renamed,
               .before = state.hostname,
               .after = seen.hostname,
               .message = fmt::format("renamed from {} to {}", *state.hostname, seen.hostname)});
  }
  for (const TrackedNodeValue& trait : tracked_node_values()) {
    const auto now = seen.traits.find(name_of(trait.kind));
    if (now != seen.traits.end()) follow_value(step, trait.kind, trait.label, state.traits, *now);
  }
  for (const auto& driver : seen.drivers) {
    follow_value(step, ChangeKind::driver_changed, driver.first + " driver", state.drivers, driver);
  }
  if (!seen.service) return;
  if (state.is_in_repair && !is_out_of_service(seen.service)) {
    step.tell({.kind = FleetChange::node_repaired, .message = "repaired, and back in service"});
  }
  state.is_in_repair = seen.service->state == ServiceState::repairing;
}

}  // namespace

std::vector<StoredFinding> missed_cards(const TimelineState& state) {
  constexpr std::string_view kAdvice =
      "Power-cycle the node and reseat the card, or replace it. If it is meant to be gone, say so "
      "on the node's page, or with `gpuinv fleet retire HOST --device ID`.";
  std::vector<StoredFinding> findings;
  for (const auto& [cards, code] :
       {std::pair(&state.cards, kCardMissing), {&state.adapters, kAdapterMissing}}) {
    for (const KnownCard& known : *cards) {
      if (!known.is_missed) continue;
      const ObservedCard& card = known.card;
      findings.push_back(
          {std::string(code), Severity::critical, card.id,
           fmt::format("{}{} is empty: {} has gone", card.place(),
                       card.slot ? " (slot " + *card.slot + ")" : "", describe(card.label())),
           std::string(kAdvice)});
    }
  }
  return findings;
}

std::vector<Placement*> open_placements(TimelineState& state) {
  std::vector<Placement*> placements;
  for (auto* cards : {&state.cards, &state.adapters}) {
    for (KnownCard& known : *cards) {
      if (known.placement) placements.push_back(&*known.placement);
    }
  }
  return placements;
}

void FoldStep::tell(Event event) {
  event.occurred_at = now.at;
  event.entry = entry;
  events.push_back(std::move(event));
}

void FoldStep::close_placement(KnownCard& known) {
  std::optional<Placement> placement = std::exchange(known.placement, std::nullopt);
  if (!placement) return;
  fill(placement->last, last_report);
  placement->until = now;
  known.last_shown = placement->last;
  placements.push_back(*std::move(placement));
}

void FoldStep::end_incidents(Ending outcome,
                             const std::function<bool(const OpenIncident&)>& has_ended) {
  std::erase_if(state.incidents, [&](const OpenIncident& open) {
    if (!has_ended(open)) return false;
    Incident& incident = incidents.emplace_back(open.incident);
    incident.ended_at = now.at;
    incident.outcome = outcome;
    if (outcome != Ending::retired) tell(end_of(incident));
    return true;
  });
}

void FoldStep::end_incidents_of(const std::string& card, Ending outcome) {
  end_incidents(outcome,
                [&](const OpenIncident& open) { return open.incident.finding.device == card; });
}

void FoldStep::restate() {
  for (const Placement* placement : open_placements(state)) placements.push_back(*placement);
  for (const OpenIncident& open : state.incidents) incidents.push_back(open.incident);
}

void FoldStep::add(FoldStep next) {
  std::ranges::move(next.events, std::back_inserter(events));
  std::ranges::move(next.placements, std::back_inserter(placements));
  std::ranges::move(next.incidents, std::back_inserter(incidents));
  state = std::move(next.state);
}

void fold_report(FoldStep& step, const Observation& seen) {
  follow_node(step, seen);
  follow_cards(step, seen);
  follow_findings(step, seen);
  TimelineState& state = step.state;
  state.hostname = seen.hostname;
  if (seen.clique) state.clique = seen.clique;
  if (seen.chassis.product) state.chassis = seen.chassis;
  state.silent_probes = seen.broken_probes;
  std::ranges::copy(seen.skipped_probes, std::back_inserter(state.silent_probes));
}

void fold_retirement(FoldStep& step, const std::string& by) {
  for (auto* cards : {&step.state.cards, &step.state.adapters}) {
    for (KnownCard& known : *cards) step.close_placement(known);
  }
  step.end_incidents(Ending::retired, [](const OpenIncident&) { return true; });
  step.tell({.kind = FleetChange::node_removed,
             .message = "removed from the fleet" + (by.empty() ? "" : " by " + by)});
  step.state = {};
}

void fold_dismissal(FoldStep& step, const std::string& card) {
  for (auto* cards : {&step.state.cards, &step.state.adapters}) {
    const auto dismissed = std::erase_if(*cards, [&](const KnownCard& known) {
      return known.card.id == card && known.status == CardStatus::gone;
    });
    if (dismissed > 0) step.end_incidents_of(card, Ending::removed);
  }
}

}  // namespace gpuinv::collector
