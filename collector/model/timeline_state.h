#pragma once

// What is known of a node after an entry of its timeline, and the step that takes one such state to
// the next. Folding all entries with that step gives the node's events, incidents and placements.

#include <functional>

#include "collector/model/observation.h"

namespace gpuinv::collector {

enum class CardStatus {
  listed,  // The latest report has it.
  unseen,  // The latest report could not have shown it.
  gone,
};
constexpr auto names_of(CardStatus) { return enum_names("listed", "unseen", "gone"); }

// A GPU or an adapter that the node has, or should have.
struct KnownCard {
  ObservedCard card;  // With what the latest report does not say filled in from earlier ones.
  std::string reported_id;
  CardStatus status = CardStatus::listed;
  bool has_answered = false;
  bool is_recalled = false;  // Its identity comes from earlier reports or the node's memory.
  bool is_missed = false;    // It has gone, and the collector reports that since the node does not.
  State settled_state = State::unknown;  // Its last state other than unknown.
  OptionalText boot_id;                  // The boot in which it last reported its identity.
  std::optional<Placement> placement;    // Unless it is gone.
  // For a card that is gone: the last report that surely showed it.
  std::optional<Moment> last_shown;
};

// An incident, with what the scan could see at the time. Only a scan that sees as much can end it.
struct OpenIncident {
  Incident incident;
  bool card_answered = false;
  std::vector<std::string> broken_probes;
  std::vector<std::string> faults;  // The logged faults that it stands for.
};

struct TimelineState {
  OptionalText hostname;  // None before the first report, and once the node is retired.
  Chassis chassis;
  TrackedValues traits;
  TrackedValues drivers;
  OptionalText clique;        // The last that it was in, since a node that is down shows none.
  bool is_in_repair = false;  // By the last report that had a `service`.
  std::vector<std::string> silent_probes;  // The probes that broke or were skipped.
  std::vector<KnownCard> cards;            // Those of the latest report come first, in its order.
  std::vector<KnownCard> adapters;
  std::vector<OpenIncident> incidents;
  std::vector<std::string> told_faults;  // The keys of the faults that have an event, oldest first.
};

// A finding for each card that has gone without its node saying so.
std::vector<StoredFinding> missed_cards(const TimelineState& state);

// The placements that have not ended.
std::vector<Placement*> open_placements(TimelineState& state);

// What one entry does to the history. It is pure: the same entries always give the same history.
struct FoldStep {
  EntryId entry = 0;
  Moment now;
  Moment last_report;  // The moment of the last report before this entry.
  OptionalText boot_id;
  TimelineState state;  // The state before the entry, which the step turns into the one after.
  std::vector<Event> events;
  // The rows that this entry began, ended or corrected.
  std::vector<Placement> placements;
  std::vector<Incident> incidents;

  // Adds an event that happened now.
  void tell(Event event);
  void end_incidents(Ending outcome, const std::function<bool(const OpenIncident&)>& has_ended);
  void end_incidents_of(const std::string& card, Ending outcome);
  // Ends its placement, if it has one.
  void close_placement(KnownCard& known);
  // Adds all open placements and incidents to those that are to be saved.
  void restate();
  // Adds all that the next step gives, and takes its state.
  void add(FoldStep next);
};

// The GPU or adapter that is known by this id, or null.
const KnownCard* find_card(const TimelineState& state, const OptionalText& id);

// The id of the card that the latest report means. A node that does not remember a card which
// cannot answer, or has gone, calls it by its address.
OptionalText known_id_of(const TimelineState& state, const OptionalText& reported_id);

// The card that an incident with this finding is about, as it is known now.
AffectedDevice affected_by(const StoredFinding& finding, const TimelineState& state);

Event start_of(const Incident& incident);
Event end_of(const Incident& incident);

void fold_report(FoldStep& step, const Observation& seen);
void fold_retirement(FoldStep& step, const std::string& by);
void fold_dismissal(FoldStep& step, const std::string& card);

// Two parts of fold_report, which have files of their own. The cards come first, so that each
// incident about a card can name it.
void follow_cards(FoldStep& step, const Observation& seen);
void follow_findings(FoldStep& step, const Observation& seen);

}  // namespace gpuinv::collector
