#include "collector/ingest/timeline.h"

#include "base/find.h"
#include "collector/store/incidents.h"
#include "collector/store/records.h"
#include "inventory/queries.h"

namespace gpuinv::collector {
namespace {

// Stores what was known after the entry, and how the node was shown then.
void save_state(Database& database, const Entry& entry, const TimelineState& state,
                const Observation* seen) {
  attach(database, entry.id, Attachment::state, pack(state));
  if (!state.hostname) return save_snapshot(database, entry.id, std::nullopt);
  NodeSummary node{.id = entry.node_id};
  const std::int64_t next = entry.position.value_or(0) + 1;
  take_snapshot(node, seen != nullptr ? *seen : last_observation(database, node.id, next), state);
  save_snapshot(database, entry.id, node);
}

void forget_beginnings(TimelineState& state) {
  for (Placement* placement : open_placements(state)) {
    placement->key.entry.reset();
    placement->since = {};
  }
  for (OpenIncident& open : state.incidents) {
    const Incident& incident = open.incident;
    const StoredFinding& finding = incident.finding;
    open.incident = {.key = {.subject = incident.key.subject},
                     .finding = {finding.code, finding.severity, finding.device},
                     .further_faults = incident.further_faults};
  }
}

void begin_as(Placement& placement, const Placement& model) {
  placement.key = model.key;
  placement.since = model.since;
}

// An incident keeps the message and advice of its start, unless it has got worse since.
void begin_as(Incident& incident, const Incident& model) {
  incident.key = model.key;
  incident.started_at = model.started_at;
  incident.affected = model.affected;
  if (incident.finding.severity != model.finding.severity ||
      incident.further_faults != model.further_faults)
    return;
  incident.finding.message = model.finding.message;
  incident.finding.advice = model.finding.advice;
}

// A state names the rows of its open placements and incidents by the entries that began them, and a
// late report can move such a beginning. The states after it are then not all folded again, since
// that would make filling in the past quadratic. So only a node's last state is sure to name the
// right rows, and this corrects any other, that after `entry`, before the fold goes on from it.
void look_up_rows(Database& database, const Entry& entry, TimelineState& state) {
  for (Placement* placement : open_placements(state)) {
    const std::string& subject = placement->key.subject;
    const RowKey key{entry_that_began(database, "placements", subject, entry), subject};
    if (const auto row = load_placement(database, key)) begin_as(*placement, *row);
  }
  for (OpenIncident& open : state.incidents) {
    const std::string& subject = open.incident.key.subject;
    const RowKey key{entry_that_began(database, "incidents", subject, entry), subject};
    if (const auto row = incident_as_reported(database, key)) begin_as(open.incident, *row);
  }
}

// Whether later entries would have the same effect after either state, which holds if the two
// differ only in when their open rows began.
bool continue_alike(TimelineState one, TimelineState other, const Observation& last_seen) {
  for (TimelineState* state : {&one, &other}) {
    forget_beginnings(*state);
    // A report that lists faults lists all that the node still has, so no other will come again.
    if (!last_seen.faults.empty()) state->told_faults.clear();
  }
  return as_text(one) == as_text(other);
}

// Lets a fold stop early, where the old state `before` and the new state `after` continue alike.
// Adds their open rows to `rows` with the new starts and the stored ends.
void carry_over_rows(Database& database, TimelineState before, FoldStep& rows) {
  const std::vector<Placement*> placements = open_placements(rows.state);
  for (std::size_t index = 0; const Placement* was : open_placements(before)) {
    const Placement& now = *placements.at(index++);
    if (const auto row = load_placement(database, was->key))
      begin_as(rows.placements.emplace_back(*row), now);
  }
  for (std::size_t index = 0; const OpenIncident& was : before.incidents) {
    const Incident& now = rows.state.incidents.at(index++).incident;
    if (const auto row = incident_as_reported(database, was.incident.key))
      begin_as(rows.incidents.emplace_back(*row), now);
  }
}

}  // namespace

const TimelineState& Timeline::state() {
  if (!state_) {
    const auto last = last_entry(database_, node_);
    state_ = last ? load_state(database_, last->id) : TimelineState();
  }
  if (!state_) refold(0);
  return state_.value();  // NOLINT(bugprone-unchecked-optional-access)
}

void Timeline::append(Entry& entry, const Observation* seen) {
  TimelineState before = state();
  auto latest = last_report(database_, node_);
  if (latest && !latest->replaced && entry.kind != EntryKind::dismissal) {
    latest->replaced = transaction_.now();
    update_entry(database_, *latest);
  }
  entry.node_id = node_;
  entry.position = last_entry(database_, node_).value_or(Entry()).position.value_or(0) + 1;
  add_entry(database_, entry);
  FoldStep step = fold(entry, seen, std::move(before), latest.value_or(Entry()).last);
  for (const Event& event : step.events) transaction_.tell(node_, event);
  for (const Incident& incident : step.incidents) save_incident(database_, node_, incident);
  save_placements_and_touch(step);
  state_ = std::move(step.state);
}

void Timeline::refold(std::int64_t position, const std::vector<Entry>& dropped) {
  for (Entry entry : dropped) {
    entry.position.reset();
    fill(entry.replaced, transaction_.now());
    update_entry(database_, entry);
  }
  const auto previous = last_entry(database_, node_, position);
  auto start = previous ? load_state(database_, previous->id) : TimelineState();
  if (!start) return refold(0, dropped);
  if (previous) look_up_rows(database_, *previous, *start);
  const Entry last = last_entry(database_, node_).value_or(Entry());

  // This gathers all rows that the entries give. What was open before them is open again, until one
  // of them ends it.
  FoldStep rows{.state = *std::move(start)};
  rows.restate();
  std::set<RowKey> begun_earlier;
  for (const Incident& incident : rows.incidents) begun_earlier.insert(incident.key);
  std::vector<Entry> undone = dropped;
  Moment last_moment = last_report(database_, node_, position).value_or(Entry()).last;
  bool has_folded_last = false;
  for (const Entry& entry : entries_from(database_, node_, position)) {
    const bool is_report = entry.kind == EntryKind::report;
    const auto seen = is_report ? load_observation(database_, entry.id) : std::nullopt;
    has_folded_last = entry.id == last.id;
    const bool may_stop = position > 0 && dropped.empty() && seen && !has_folded_last;
    auto before = may_stop ? load_state(database_, entry.id) : std::nullopt;
    FoldStep step = fold(entry, seen ? &*seen : nullptr, std::move(rows.state), last_moment);
    if (is_report) last_moment = entry.last;
    undone.push_back(entry);
    rows.add(std::move(step));
    if (!before || !seen || !continue_alike(*before, rows.state, *seen)) continue;
    if (auto last_state = load_state(database_, last.id)) {
      look_up_rows(database_, entry, *before);
      carry_over_rows(database_, *before, rows);
      rows.state = *std::move(last_state);
      break;
    }
  }
  replace_rows(undone, rows, begun_earlier);
  if (!has_folded_last && last.id != 0) {
    look_up_rows(database_, last, rows.state);
    save_state(database_, last, rows.state, nullptr);
  }
  state_ = std::move(rows.state);
}

void Timeline::replace_rows(const std::vector<Entry>& entries, const FoldStep& rows,
                            const std::set<RowKey>& begun_earlier) {
  std::vector<Event> events;
  std::vector<Incident> incidents;
  for (const Entry& entry : entries) {
    std::ranges::move(events_of_entry(database_, entry.id), std::back_inserter(events));
    std::ranges::move(incidents_of_entry(database_, entry.id), std::back_inserter(incidents));
    remove_placements(database_, "entry_id", entry.id, touched);
  }
  save_placements_and_touch(rows);
  replace_events(transaction_, node_, events, rows.events);
  replace_incidents(database_, node_, incidents, rows.incidents, begun_earlier);
}

FoldStep Timeline::fold(const Entry& entry, const Observation* seen, TimelineState before,
                        Moment last_report) {
  FoldStep step{entry.id, entry.first, last_report, entry.boot_id, std::move(before)};
  if (seen != nullptr) {
    fold_report(step, *seen);
  } else if (entry.kind == EntryKind::retirement) {
    fold_retirement(step, entry.subject);
  } else if (entry.kind == EntryKind::dismissal) {
    fold_dismissal(step, entry.subject);
  } else if (entry.kind == EntryKind::seed) {
    step.state = load_seed(database_, entry.id);
    step.restate();
  }
  if (entry.is_inherited) step.events.clear();
  save_state(database_, entry, step.state, seen);
  return step;
}

void Timeline::save_placements_and_touch(const FoldStep& rows) {
  save_placements(database_, node_, rows.placements);
  for (const Placement& placement : rows.placements) {
    if (placement.card.travels) touched.insert(placement.card.id);
  }
  for (const Incident& incident : rows.incidents) {
    const OptionalText& card = incident.finding.device;
    if (card && names_a_card(*card)) touched.insert(*card);
  }
}

}  // namespace gpuinv::collector
