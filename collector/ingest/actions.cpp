#include "collector/ingest/actions.h"

#include "collector/ingest/publish.h"
#include "collector/model/refusal.h"
#include "collector/store/entries.h"
#include "collector/store/incidents.h"

namespace gpuinv::collector {
namespace {

Entry entry_of_now(const Transaction& transaction, NodeId node, EntryKind kind) {
  const Entry last = last_entry(transaction.database, node).value_or(Entry());
  const Moment now{transaction.now(), transaction.arrival.clock_ms};
  const Moment moment = moment_after(no_later_than(last, transaction.arrival),
                                     {.moment = now, .arrived = now.at, .is_told = true});
  return {.kind = kind, .first = moment, .last = moment, .arrived = transaction.now()};
}

std::vector<Incident> open_incidents(Database& database, NodeId node) {
  return all_incidents(database, {.node = {{node}}, .is_open = true});
}

// The ids of those open incidents that it was made for, also where they have got worse since.
std::set<std::int64_t> still_open(Database& database, const Acknowledgement& acknowledgement) {
  const auto covered = revisions_covered_by(database, acknowledgement);
  std::set<std::int64_t> ids;
  for (const Incident& incident : open_incidents(database, acknowledgement.node_id)) {
    if (covered.contains(incident.id)) ids.insert(incident.id);
  }
  return ids;
}

bool is_of_card(const Incident& incident, const std::string& name) {
  const AffectedDevice& card = incident.affected;
  if (const auto address = parse_typed_address(name)) return card.address == to_string(*address);
  return std::ranges::any_of(
      std::array{incident.finding.device, card.serial, card.slot},
      [&](const OptionalText& known) { return known && !differs(known, name); });
}

bool is_in_scope(const Incident& incident, const Acknowledgement& scope) {
  return (!scope.device || is_of_card(incident, *scope.device)) &&
         (!scope.code || incident.finding.code == scope.code);
}

std::vector<Incident> incidents_to_cover(Database& database, const Acknowledgement& scope,
                                         const std::optional<SeenTrouble>& seen) {
  std::vector<Incident> covered;
  for (Incident& one : open_incidents(database, scope.node_id)) {
    const bool is_meant = seen ? seen->incidents.contains(one.id)
                               : scope.code || one.finding.severity != Severity::info;
    if (!is_meant || !is_in_scope(one, scope)) continue;
    if (seen && seen->incidents.at(one.id) != one.revision())
      throw Refusal(409, "the incident {} has changed: {}", one.id, one.finding.message);
    covered.push_back(std::move(one));
  }
  return covered;
}

bool is_absence_meant(const Transaction& transaction, const NodeRecord& node,
                      const Acknowledgement& scope, const std::optional<SeenTrouble>& seen,
                      bool has_incidents) {
  if (scope.device || (scope.code && scope.code != kNodeSilent)) return false;
  const bool is_silent = node.is_silent || !transaction.is_recent(node.last_seen);
  const bool is_unknown = node.health.state == NodeState::unknown;
  // A future silence is a new fault, and is covered only if there is nothing else to cover.
  if (!seen) return scope.code || !has_incidents || is_silent || is_unknown;
  return seen->is_next_absence || (seen->is_unknown && is_unknown) ||
         (is_silent && seen->silent_since == node.last_seen);
}

void tell_of(const Transaction& transaction, const Acknowledgement& acknowledgement,
             FleetChange kind, std::string_view what) {
  transaction.tell(acknowledgement.node_id,
                   {.kind = kind,
                    .device = acknowledgement.device,
                    .before = acknowledgement.code,
                    .after = acknowledgement.by,
                    .message = fmt::format(
                        "{}{}", acknowledgement.code ? *acknowledgement.code + ": " : "", what),
                    .occurred_at = acknowledgement.ended_at.value_or(acknowledgement.made_at)});
}

void end_acknowledgement(const Transaction& transaction, Acknowledgement acknowledgement,
                         std::string_view why) {
  acknowledgement.ended_at =
      std::min(transaction.now(), acknowledgement.until.value_or(transaction.now()));
  update_acknowledgement(transaction.database, acknowledgement);
  tell_of(transaction, acknowledgement, FleetChange::acknowledgement_ended,
          fmt::format("the acknowledgement by {} {}", acknowledgement.by, why));
}

// Notes how far the absence that it covers has come. One that was made ahead waits for it. The
// absence is over when the node is back, or falls silent for a second time.
void follow_absence(const Transaction& transaction, const NodeRecord& node,
                    Acknowledgement& acknowledgement) {
  if (!acknowledgement.still_covers_absence() || !node.is_listed) return;
  const bool is_away = node.is_silent || node.health.state == NodeState::unknown;
  if (!is_away && !acknowledgement.saw_absence) return;
  acknowledgement.saw_absence = true;
  if (node.is_silent && !acknowledgement.silent_since)
    acknowledgement.silent_since = node.last_seen;
  if (!is_away || (node.is_silent && acknowledgement.silent_since != node.last_seen))
    acknowledgement.absence_ended_at = transaction.now();
  update_acknowledgement(transaction.database, acknowledgement);
}

OptionalText why_over(const Transaction& transaction, const NodeRecord& node,
                      const Acknowledgement& acknowledgement) {
  if (!node.is_listed) return "ended with the node's retirement";
  if (acknowledgement.until && *acknowledgement.until <= transaction.now()) return "has expired";
  if (acknowledgement.still_covers_absence()) return std::nullopt;
  if (!still_open(transaction.database, acknowledgement).empty()) return std::nullopt;
  return "has ended: what it covered is over";
}

// A span such as 7d ends a little later when its request is sent again.
bool says_the_same(const Acknowledgement& one, const Acknowledgement& other) {
  constexpr Timestamp kTimeToRetry = 60;
  return one.by == other.by && one.note == other.note &&
         std::abs(one.until.value_or(0) - other.until.value_or(0)) <= kTimeToRetry;
}

// Ends earlier acknowledgements of the same thing, so that withdrawing `fresh` leaves none behind.
// Returns the one that it only repeats, if there is one.
std::optional<Acknowledgement> settle_earlier(const Transaction& transaction,
                                              const Acknowledgement& fresh,
                                              const std::vector<Incident>& covered) {
  Database& database = transaction.database;
  std::set<std::int64_t> ids;
  for (const Incident& incident : covered) ids.insert(incident.id);
  std::optional<Acknowledgement> repeated;
  for (const Acknowledgement& earlier : acknowledgements_of(database, fresh.node_id, kNow)) {
    if (earlier.still_covers_absence() != fresh.covers_absence ||
        still_open(database, earlier) != ids) {
      continue;
    }
    auto revisions = revisions_covered_by(database, earlier);
    const auto is_as_then = [&](const Incident& one) {
      return revisions[one.id] == one.revision();
    };
    if (!repeated && says_the_same(earlier, fresh) && std::ranges::all_of(covered, is_as_then)) {
      repeated = earlier;
    } else {
      end_acknowledgement(transaction, earlier, "was replaced by " + fresh.by);
    }
  }
  return repeated;
}

}  // namespace

bool retire_node(const Transaction& transaction, NodeId id, const std::string& by) {
  Database& database = transaction.database;
  NodeRecord node = load_node(database, id);
  if (!node.is_listed) return false;
  Timeline timeline(transaction, id);
  Entry entry = entry_of_now(transaction, id, EntryKind::retirement);
  entry.subject = by;
  timeline.append(entry);
  node.recent.other_boots.clear();
  node.details = {};
  end_silence(database, id, entry.first.at, Ending::retired);
  publish(transaction, node, timeline);
  return true;
}

void purge_node(const Transaction& transaction, NodeId id) {
  Timeline timeline(transaction, id);
  remove_placements(transaction.database, "node_id", id, timeline.touched);
  erase_node(transaction.database, id);
  NodeRecord nobody{id};
  publish(transaction, nobody, timeline);
}

bool dismiss_card(const Transaction& transaction, NodeId id, const std::string& card) {
  NodeRecord node = load_node(transaction.database, id);
  Timeline timeline(transaction, id);
  bool was_missed = false;
  for (const StoredFinding& missed : missed_cards(timeline.state())) {
    const KnownCard* gone = find_card(timeline.state(), missed.device);
    if (gone == nullptr || (gone->card.id != card && gone->card.serial != card)) continue;
    Entry entry = entry_of_now(transaction, id, EntryKind::dismissal);
    entry.subject = gone->card.id;
    timeline.append(entry);
    was_missed = true;
  }
  if (!was_missed) return false;
  publish(transaction, node, timeline);
  return true;
}

void note_silence(const Transaction& transaction, NodeId id) {
  NodeRecord node = load_node(transaction.database, id);
  if (!node.is_listed || node.is_silent || transaction.is_recent(node.last_seen)) return;
  node.is_silent = true;
  const Event silence{.kind = FleetChange::node_silent,
                      .message = "no report since " + format_stamp(node.last_seen),
                      .occurred_at = node.last_seen + seconds_in(transaction.stale_after)};
  begin_silence(transaction.database, transaction.tell(id, silence));
  follow_acknowledgements(transaction, node);
  save_node(transaction.database, node);
}

void rebuild_node(const Transaction& transaction, NodeId id) {
  NodeRecord node = load_node(transaction.database, id);
  Timeline timeline(transaction, id);
  timeline.refold(0);
  save_error_counts(transaction.database, id, {}, {});
  publish(transaction, node, timeline);
}

void acknowledge(const Transaction& transaction, Acknowledgement& acknowledgement,
                 const std::optional<SeenTrouble>& seen) {
  Database& database = transaction.database;
  const NodeRecord node = load_node(database, acknowledgement.node_id);
  if (!node.is_listed) throw Refusal(404, "the node '{}' is retired", node.hostname);
  follow_acknowledgements(transaction, node);
  const std::vector<Incident> covered = incidents_to_cover(database, acknowledgement, seen);
  acknowledgement.covers_absence =
      is_absence_meant(transaction, node, acknowledgement, seen, !covered.empty());
  if (covered.empty() && !acknowledgement.covers_absence) {
    if (seen) throw Refusal(409, "nothing that `covers` names is open on {}", node.hostname);
    throw Refusal(409, "{} has no open incident{}{}", node.hostname,
                  acknowledgement.code ? " of " + *acknowledgement.code : "",
                  acknowledgement.device ? " on " + *acknowledgement.device : "");
  }
  if (acknowledgement.device) acknowledgement.device = covered.front().finding.device;
  acknowledgement.node = node.hostname;
  acknowledgement.made_at = transaction.now();
  if (auto repeated = settle_earlier(transaction, acknowledgement, covered)) {
    acknowledgement = std::move(*repeated);
  } else {
    add_acknowledgement(database, acknowledgement, covered);
    const auto& until = acknowledgement.until;
    tell_of(transaction, acknowledgement, FleetChange::acknowledged,
            fmt::format("acknowledged by {}{}: {}", acknowledgement.by,
                        until ? " until " + format_stamp(*until) : "", acknowledgement.note));
  }
  follow_acknowledgements(transaction, node);
  save_node(database, node);
  // A silence that has not been noted yet would otherwise leave this waiting for the next one.
  if (acknowledgement.covers_absence) note_silence(transaction, node.id);
}

void withdraw(const Transaction& transaction, Acknowledgement acknowledgement,
              const std::string& by) {
  const NodeId node = acknowledgement.node_id;
  end_acknowledgement(transaction, std::move(acknowledgement), "was withdrawn by " + by);
  review_acknowledgements(transaction, node);
}

void follow_acknowledgements(const Transaction& transaction, const NodeRecord& node) {
  for (Acknowledgement& one : acknowledgements_of(transaction.database, node.id, kNow)) {
    follow_absence(transaction, node, one);
    if (const OptionalText why = why_over(transaction, node, one))
      end_acknowledgement(transaction, one, *why);
  }
}

void review_acknowledgements(const Transaction& transaction, NodeId id) {
  const NodeRecord node = load_node(transaction.database, id);
  follow_acknowledgements(transaction, node);
  save_node(transaction.database, node);
}

}  // namespace gpuinv::collector
