// Turns the findings of each report into incidents, which last from report to report. Each report
// also lists all logged faults again, and each of those is told once.

#include <fmt/core.h>

#include "base/find.h"
#include "collector/model/timeline_state.h"

namespace gpuinv::collector {
namespace {

// Whether this report would have the finding, if it still held.
bool could_see(const OpenIncident& open, const Observation& seen, const TimelineState& state) {
  const auto is_skipped = [&](const std::string& probe) {
    return contains(seen.skipped_probes, probe.substr(0, probe.find(':')));
  };
  const bool has_same_probes = std::ranges::none_of(open.broken_probes, is_skipped);
  const StoredFinding& finding = open.incident.finding;
  // A diskless node forgets its `service` in the reboot, until its next health check.
  if (finding.code == kOutOfService) return !state.is_in_repair;
  const KnownCard* known = find_card(state, finding.device);
  if (known == nullptr) return !seen.blind && has_same_probes;
  if (known->status != CardStatus::listed) return false;
  const Visibility visibility = known->card.visibility;
  if (finding.code == kCardMissing) return visibility != Visibility::unknown;
  if (visibility == Visibility::set_aside) return !open.card_answered;
  return visibility == Visibility::answers && has_same_probes;
}

// For a finding about the node itself.
AffectedDevice gpus_out_of_use(const TimelineState& state, bool is_drained) {
  AffectedDevice affected;
  for (const KnownCard& known : state.cards) {
    const ObservedCard& card = known.card;
    const bool is_out = known.status != CardStatus::listed || card.state == State::unavailable ||
                        card.state == State::unknown;
    if (!card.is_for_jobs || !(is_out || is_drained)) continue;
    ++affected.gpus;
    fill(affected.model, card.model.name);
  }
  return affected;
}

// The report's findings, under the ids that their cards are known by, and the collector's own.
std::vector<StoredFinding> findings_that_hold(const Observation& seen, const TimelineState& state) {
  const bool knows_gone_card =
      find_by(state.cards, &KnownCard::status, CardStatus::gone) != nullptr;
  std::vector<StoredFinding> findings;
  for (StoredFinding finding : seen.findings) {
    // Each card that has gone has a finding of its own.
    if (finding.code == kCardMissing && !finding.device && knows_gone_card) continue;
    finding.device = known_id_of(state, finding.device);
    findings.push_back(std::move(finding));
  }
  std::ranges::move(missed_cards(state), std::back_inserter(findings));
  if (seen.service && is_out_of_service(seen.service)) {
    findings.push_back({.code = std::string(kOutOfService),
                        .message = "drained: " + seen.service->reason.value_or("no reason given")});
  }
  return findings;
}

void begin_incident(FoldStep& step, const StoredFinding& finding, const Observation& seen) {
  Incident incident{{step.entry, subject_of(finding)}, finding, step.now.at};
  const auto has_its_subject = [&](const OpenIncident& open) {
    return open.incident.key.subject == incident.key.subject;
  };
  while (std::ranges::any_of(step.state.incidents, has_its_subject)) incident.key.subject += '+';
  const KnownCard* known = find_card(step.state, finding.device);
  incident.affected = finding.device ? affected_by(finding, step.state)
                                     : gpus_out_of_use(step.state, finding.code == kOutOfService);
  const bool answers = known != nullptr && known->card.visibility == Visibility::answers;
  step.state.incidents.push_back({incident, answers, seen.broken_probes});
  step.incidents.push_back(incident);
  step.tell(start_of(incident));
}

void follow_incidents(FoldStep& step, const Observation& seen) {
  const std::vector<StoredFinding> findings = findings_that_hold(seen, step.state);
  std::map<std::string, const StoredFinding*> fresh;
  for (const StoredFinding& finding : findings) fresh.emplace(subject_of(finding), &finding);

  step.end_incidents(Ending::recovered, [&](const OpenIncident& open) {
    return !fresh.contains(subject_of(open.incident.finding)) && could_see(open, seen, step.state);
  });
  for (OpenIncident& open : step.state.incidents) {
    StoredFinding& finding = open.incident.finding;
    const auto again = fresh.extract(subject_of(finding));
    if (!again || again.mapped()->severity <= finding.severity) continue;
    finding = *again.mapped();
    step.incidents.push_back(open.incident);
    step.tell(start_of(open.incident));
  }
  for (const StoredFinding& finding : findings) {
    if (step.state.incidents.size() >= 2 * kMostFindings) break;
    if (fresh.erase(subject_of(finding)) != 0) begin_incident(step, finding, seen);
  }
}

void follow_faults(FoldStep& step, const Observation& seen) {
  // Kept beyond the report, since a scan that cannot read the log lists none.
  std::vector<std::string>& told = step.state.told_faults;
  for (const ReportedFault& fault : seen.faults) {
    const bool is_new = std::erase(told, fault.key) == 0;
    told.push_back(fault.key);
    if (!is_new) continue;
    step.tell({.kind = FleetChange::fault_logged,
               .device = known_id_of(step.state, fault.device),
               .after = fault.code,
               .severity = fault.severity,
               .message = fault.message});
    step.events.back().occurred_at = time_of(fault, step.now);
  }
  if (told.size() > 2 * kMostFaults) told.erase(told.begin(), told.end() - 2 * kMostFaults);
}

bool is_cause_of(const ReportedFault& fault, const StoredFinding& finding,
                 const TimelineState& state) {
  constexpr std::string_view kOfLoggedFaults[] = {"gpu_fault", "gpu_warning", "recurring_fault",
                                                  "adapter_fault"};
  const bool is_failed_test =
      fault.code == name_of(FaultKind::test) && fault.severity == Severity::critical;
  const bool is_of_its_kind =
      is_failed_test ? finding.code == "test_failed" : contains(kOfLoggedFaults, finding.code);
  return is_of_its_kind && fault.severity == finding.severity &&
         known_id_of(state, fault.device) == finding.device;
}

// A node gives all faults of a GPU as one finding, so one of another kind makes no new incident. It
// is counted in the open one, and put into its message.
void follow_further_faults(FoldStep& step, const Observation& seen) {
  // An incident that 0.2.0 began does not list its faults, so only one that is logged now is new.
  const auto is_logged_now = [&](const ReportedFault& fault) {
    return std::ranges::any_of(step.events, [&](const Event& event) {
      return event.kind == EventKind(FleetChange::fault_logged) && event.message == fault.message;
    });
  };
  for (OpenIncident& open : step.state.incidents) {
    Incident& incident = open.incident;
    StoredFinding& finding = incident.finding;
    for (const ReportedFault& fault : seen.faults) {
      if (!fault.active_as || !is_cause_of(fault, finding, step.state)) continue;
      if (contains(open.faults, *fault.active_as) || open.faults.size() >= kMostFaults) continue;
      open.faults.push_back(*fault.active_as);
      if (incident.key.entry == step.entry || !is_logged_now(fault)) continue;
      ++incident.further_faults;
      finding.message =
          clip(fmt::format("{}; before that, {}", *fault.active_as, finding.message), 512);
      for (const StoredFinding& now : seen.findings) {
        if (now.code == finding.code && known_id_of(step.state, now.device) == finding.device)
          finding.advice = now.advice;
      }
      step.incidents.push_back(incident);
    }
  }
}

}  // namespace

void follow_findings(FoldStep& step, const Observation& seen) {
  follow_faults(step, seen);
  follow_incidents(step, seen);
  follow_further_faults(step, seen);
}

AffectedDevice affected_by(const StoredFinding& finding, const TimelineState& state) {
  const KnownCard* known = find_card(state, finding.device);
  const CardLabel card = known != nullptr ? known->card.label() : CardLabel();
  return {card.name, card.serial, card.slot, card.address};
}

Event start_of(const Incident& incident) {
  const StoredFinding& finding = incident.finding;
  return {.kind = FleetChange::finding_raised,
          .device = finding.device,
          .after = finding.code,
          .severity = finding.severity,
          .message = finding.message,
          .occurred_at = incident.started_at};
}

Event end_of(const Incident& incident) {
  Event event = start_of(incident);
  event.kind = FleetChange::finding_cleared;
  event.before = std::exchange(event.after, {});
  event.occurred_at = incident.ended_at.value_or(incident.started_at);
  if (incident.outcome && incident.outcome != Ending::recovered) {
    event.kind = FleetChange::finding_closed;
    event.after = name_of(*incident.outcome);
    event.message = fmt::format("the card was {}: {}", *event.after, event.message);
  }
  return event;
}

}  // namespace gpuinv::collector
