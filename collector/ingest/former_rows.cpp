// Matches the rows of a new fold with those of the last, so that they keep their ids.

#include "collector/ingest/timeline.h"
#include "collector/store/incidents.h"
#include "collector/store/nodes.h"
#include "inventory/queries.h"

namespace gpuinv::collector {
namespace {

bool may_be_one_card(const OptionalText& former, const OptionalText& now) {
  return former == now || !former || !names_a_card(*former);
}

// "+CODE" for the start of an incident, "-CODE" for any end of one, and else nothing.
OptionalText incident_edge_of(const Event& event) {
  const auto is = [&](FleetChange kind) { return event.kind == EventKind(kind); };
  if (is(FleetChange::finding_raised)) return '+' + event.after.value_or("");
  if (is(FleetChange::finding_cleared) || is(FleetChange::finding_closed)) {
    return '-' + event.before.value_or("");
  }
  return std::nullopt;
}

auto change_of(const Event& event) {
  return std::tie(event.kind, event.device, event.before, event.after);
}

// Takes the first such row out of the list.
template <class Row>
std::optional<Row> take_first(std::vector<Row>& rows, const auto& is_it) {
  const auto found = std::ranges::find_if(rows, is_it);
  if (found == rows.end()) return std::nullopt;
  Row row = std::move(*found);
  rows.erase(found);
  return row;
}

using SameEvent = std::function<bool(const Event& former, const Event& fresh)>;

// Each rule is tried on all events before the next. An event keeps its id, its time of arrival and,
// unless it now tells of another change, its words.
void replace_by(const Transaction& transaction, std::vector<Event> former, std::vector<Event> fresh,
                std::initializer_list<SameEvent> rules) {
  for (const SameEvent& is_same : rules) {
    std::erase_if(fresh, [&](const Event& now) {
      const auto was = take_first(former, [&](const Event& one) { return is_same(one, now); });
      if (!was) return false;
      const bool is_reworded = !now.from_node && change_of(*was) != change_of(now);
      if (!is_reworded && was->entry == now.entry && was->occurred_at == now.occurred_at)
        return true;
      Event kept = is_reworded ? now : *was;
      std::tie(kept.id, kept.time, kept.entry, kept.occurred_at) =
          std::tie(was->id, was->time, now.entry, now.occurred_at);
      save_event(transaction.database, kept);
      return true;
    });
  }
  for (const Event& event : fresh) transaction.tell(event.node_id, event);
  for (const Event& untrue : former) transaction.database.remove("events", untrue.id);
}

}  // namespace

// Events of the same entry are matched first, so that none takes a later one's id. Last come those
// of a finding whose card has only now been identified.
void replace_events(const Transaction& transaction, NodeId node, const std::vector<Event>& former,
                    std::vector<Event> fresh) {
  for (Event& event : fresh) event.node_id = node;
  const auto is_equal = [](const Event& was, const Event& now) {
    return change_of(was) == change_of(now);
  };
  const auto is_its_own = [&](const Event& was, const Event& now) {
    return was.entry == now.entry && is_equal(was, now);
  };
  const auto is_reworded = [](const Event& was, const Event& now) {
    return was.entry == now.entry && may_be_one_card(was.device, now.device) &&
           incident_edge_of(now) && incident_edge_of(was) == incident_edge_of(now);
  };
  replace_by(transaction, former, std::move(fresh), {is_its_own, is_equal, is_reworded});
}

void replace_moves(const Transaction& transaction, const std::vector<Event>& former,
                   std::vector<Event> fresh) {
  // The node that the card came from may have been renamed since.
  const auto is_alike = [&](const Event& was, const Event& now) {
    return was.node_id == now.node_id &&
           (was.from_node == now.from_node ||
            find_node(transaction.database, was.from_node.value_or("")) ==
                find_node(transaction.database, now.from_node.value_or("")));
  };
  const auto is_its_own = [&](const Event& was, const Event& now) {
    return was.entry == now.entry && is_alike(was, now);
  };
  replace_by(transaction, former, std::move(fresh), {is_its_own, is_alike});
}

void replace_incidents(Database& database, NodeId node, const std::vector<Incident>& former,
                       const std::vector<Incident>& fresh, const std::set<RowKey>& begun_earlier) {
  std::map<RowKey, Incident> by_key;
  for (const Incident& incident : fresh) (by_key[incident.key] = incident).id = 0;
  std::vector<Incident> left;
  for (const Incident& was : former) {
    if (const auto same = by_key.find(was.key); same != by_key.end()) {
      same->second.id = was.id;
    } else {
      left.push_back(was);
    }
  }
  std::vector<Incident> ordered;
  for (const auto& keyed : by_key) {
    Incident& now = ordered.emplace_back(keyed.second);
    if (now.id != 0 || begun_earlier.contains(now.key)) continue;
    // An incident keeps its id if only its start has moved, or its card has only now been
    // identified.
    const auto moved = take_first(left, [&](const Incident& was) {
      return (was.key.subject == now.key.subject && was.ended_at == now.ended_at) ||
             (was.key.entry == now.key.entry && was.finding.code == now.finding.code &&
              may_be_one_card(was.finding.device, now.finding.device));
    });
    if (moved) now.id = moved->id;
  }
  for (const Incident& untrue : left) database.remove("incidents", untrue.id);
  std::ranges::stable_sort(ordered, {}, &Incident::started_at);
  for (const Incident& incident : ordered) save_incident(database, node, incident);
}

}  // namespace gpuinv::collector
