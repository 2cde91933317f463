// Finds the node that a report is of, so that a machine keeps its history when it is renamed.

#include "base/find.h"
#include "base/text.h"
#include "collector/ingest/ingest.h"
#include "collector/store/entries.h"
#include "collector/store/placements.h"

namespace gpuinv::collector {
namespace {

// Whether one name is the short form of the other, as "gpu001" of "gpu001.example.org".
bool is_long_or_short_for(std::string_view name, std::string_view other) {
  if (name.size() < other.size()) std::swap(name, other);
  return to_lower(name.substr(0, name.find('.'))) == to_lower(other);
}

// It takes two signs of sameness, since cards move, clones share a boot, and serials repeat. The
// name is related if the node had the new one before, or has its long or short form.
bool is_same_machine(const TimelineState& state, const Entry& latest, bool has_related_name,
                     const Observation& seen, const ReportTime& report) {
  const Chassis& machine = state.chassis;
  if (differs(machine.serial, seen.chassis.serial)) return false;
  const bool is_same_boot = report.boot_id && report.boot_id == latest.boot_id;
  const bool are_both_up = is_same_boot ? report.moment.uptime_ms == latest.last.uptime_ms
                                        : overlap(report.moment, latest.last);
  if (are_both_up && !has_related_name) return false;

  int had = 0;
  int kept = 0;
  for (const KnownCard& one : state.cards) {
    if (!one.card.travels() || one.status == CardStatus::gone) continue;
    ++had;
    if (find_by(seen.cards, &ObservedCard::id, one.card.id) != nullptr) ++kept;
  }
  const auto shown = std::ranges::count_if(seen.cards, &ObservedCard::travels);
  // Its cards may all have been swapped between two reports, above all if one of them comes late.
  const bool is_certain = has_related_name && machine.serial && seen.chassis.serial;
  if (had > 0 && shown > 2 * kept && !is_certain) return false;
  const bool witnesses[] = {has_related_name, is_same_boot, machine.serial && seen.chassis.serial,
                            kept > 0,
                            kept > 1 && kept == had && machine.product == seen.chassis.product};
  return std::ranges::count(witnesses, true) >= 2;
}

std::vector<NodeId> candidates_for(Database& database, const Observation& seen) {
  std::vector<NodeId> nodes = nodes_with_related_name(database, seen.hostname);
  int cards = 0;
  for (const ObservedCard& card : seen.cards) {
    if (!card.travels() || ++cards > 2) continue;
    std::ranges::copy(nodes_holding(database, card.id, 2), std::back_inserter(nodes));
  }
  if (cards == 0 && seen.chassis.serial) {
    std::ranges::copy(nodes_with_serial(database, *seen.chassis.serial), std::back_inserter(nodes));
  }
  return nodes;
}

// Credentials that are bound to one name must not take over the history of another node.
bool may_be_of(const Report& report, const std::string& hostname) {
  return !report.bound_names || std::ranges::any_of(*report.bound_names, [&](const auto& name) {
    return is_long_or_short_for(name, hostname) || !differs(name, hostname);
  });
}

// An old report under a former name is compared with the node as it was then.
bool is_from_its_past(Database& database, NodeId node, const Observation& seen,
                      const ReportTime& report_time) {
  if (report_time.boot_id && last_of_boot(database, node, *report_time.boot_id)) return true;
  const auto entry =
      report_time.is_known ? entry_at(database, node, report_time.moment.at) : std::nullopt;
  const auto state = entry ? load_state(database, entry->id) : std::nullopt;
  if (!entry || !state || !state->hostname) return false;
  return !differs(state->hostname, seen.hostname) ||
         is_same_machine(*state, *entry, true, seen, report_time);
}

}  // namespace

NodeRecord recognise(const Transaction& transaction, const Report& report,
                     const ReportTime& report_time) {
  Database& database = transaction.database;
  const std::string& name = report.seen.hostname;
  const auto is_its_machine = [&](const NodeRecord& node, bool had_the_name) {
    const auto latest = last_report(database, node.id);
    if (!latest || !may_be_of(report, node.hostname)) return false;
    if (had_the_name && is_from_its_past(database, node.id, report.seen, report_time)) return true;
    const auto state = node.is_listed ? load_state(database, latest->id) : std::nullopt;
    const bool is_related = had_the_name || is_long_or_short_for(node.hostname, name);
    return state && is_same_machine(*state, *latest, is_related, report.seen, report_time);
  };

  if (const auto named = find_node(database, name)) {
    NodeRecord node = load_node(database, *named);
    if (!differs(node.hostname, name) || is_its_machine(node, true)) return node;
  }
  std::set<NodeId> tried;
  for (const NodeId id : candidates_for(database, report.seen)) {
    if (!tried.insert(id).second) continue;
    NodeRecord node = load_node(database, id);
    if (!is_its_machine(node, false)) continue;
    give_name(database, id, name);
    return node;
  }
  return add_node(database, name);
}

}  // namespace gpuinv::collector
