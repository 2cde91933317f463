// The routes that answer from the database: events, incidents, and one node and its inventories.

#include "collector/api/columns.h"
#include "collector/api/filters.h"
#include "collector/store/entries.h"
#include "collector/store/incidents.h"
#include "collector/store/nodes.h"

namespace gpuinv::collector {
namespace {

// A cursor is "ID.TIME". With an id alone, the list goes by its ids. The window has room for one
// more row than the page, which shows whether another page follows.
Window read_window(Parameters& parameters) {
  Window window = first_window(parameters.limit() + 1);
  const OptionalText cursor = parameters.text("cursor");
  if (!cursor) return window;
  const std::vector<std::string> pieces = split(*cursor, ".");
  const auto id = pieces.empty() ? std::nullopt : parse_number<std::int64_t>(pieces.front());
  window.below_time = pieces.size() == 2 ? parse_number<Timestamp>(pieces[1]) : std::nullopt;
  if (!id || (pieces.size() > 1 && !window.below_time)) throw bad_cursor();
  window.below_id = *id;
  return window;
}

// A page of what `list(database, arguments..., window)` gives.
Response history_page(Call& call, const auto& list, const auto&... arguments) {
  const Window window = read_window(call.parameters);
  auto listing = call.service.read(list, arguments..., window);
  Json next;
  if (std::ssize(listing.rows) == window.limit) {
    listing.rows.pop_back();
    const auto [id, time] = place_of(listing.rows.back());
    next = fmt::format("{}.{}", id, time);
  }
  return json_response(
      {{"items", as_json(listing.rows)}, {"total", listing.total}, {"next", next}});
}

Listing<StateRow> list_states(Database& database, const std::string& node, Window window) {
  const auto kept = list_bodies(database, require_node(database, node), window);
  Listing<StateRow> states{.total = kept.total};
  for (const Entry& entry : kept.rows) {
    states.rows.push_back(
        {entry, load_observation(database, entry.id).value_or(Observation()).health});
  }
  return states;
}

// Finds one of the node's stored inventories by its id.
Entry require_state(Database& database, const std::string& node, const std::string& id) {
  const auto entry = load_entry(database, parse_number<EntryId>(id).value_or(0));
  if (entry && entry->node_id == require_node(database, node) && entry->kind == EntryKind::report) {
    return *entry;
  }
  throw Refusal(404, "'{}' has no such inventory", clip(node));
}

}  // namespace

NodeId require_node(Database& database, const std::string& name) {
  const auto node = find_node(database, name);
  if (!node) throw no_such_node(name);
  return *node;
}

Response get_events(Call& call) { return history_page(call, list_events, read_event_filter(call)); }
Response get_faults(Call& call) { return history_page(call, list_faults, read_fault_filter(call)); }
Response list_inventories(Call& call) { return history_page(call, list_states, call.arguments[0]); }

Response get_incidents(Call& call) {
  return history_page(call, list_incidents, read_incident_filter(call));
}

Response get_acknowledgements(Call& call) {
  return history_page(call, list_acknowledgements, read_nodes_for_sql(call),
                      call.parameters.truth("open"));
}

Response get_changes(Call& call) {
  return call.service.read([&](Database& database) {
    const Entry entry = require_state(database, call.arguments[0], call.arguments[1]);
    const auto previous = last_report(database, entry.node_id, entry.position.value_or(0));
    Json changes = as_json(replay_entry(database, entry).events);
    for (Json& change : changes) {
      for (const char* key : {"id", "time", "occurred_at", "node", "from_node"}) change.erase(key);
    }
    return json_response(
        {{"occurred_at", format_stamp(entry.first.at)},
         {"previous", previous && previous->has_body ? Json(previous->id) : Json()},
         {"changes", std::move(changes)}});
  });
}

// The stored inventory that the path names, or else the node's inventory now or at a given time.
Response get_inventory(Call& call) {
  const auto at = call.parameters.as_of();
  const std::string& name = call.arguments[0];
  const bool names_a_state = call.arguments.size() > 1;
  const OptionalText body = call.service.read([&](Database& database) -> OptionalText {
    const NodeId node = require_node(database, name);
    if (!names_a_state && !at && !call.service.fleet.find(node)) throw no_such_node(name);
    const auto entry = names_a_state ? require_state(database, name, call.arguments[1])
                                     : report_at(database, node, at.value_or(kNow));
    if (!entry || entry->first.at > at.value_or(entry->first.at)) return std::nullopt;
    return inventory_at(database, *entry, at.value_or(kNow));
  });
  if (!body) throw Refusal(404, "'{}' has no such inventory", clip(name));
  return {200, "application/json", *body};
}

Response get_node_summary(Call& call) {
  const auto at = call.parameters.as_of();
  const OptionalText state = call.parameters.text("inventory");
  const bool takes_retired = call.parameters.flag("retired");
  Service& service = call.service;
  const std::string& name = call.arguments[0];
  const NodeId id = service.read(require_node, name);
  const bool is_retired = takes_retired && !at && !state && !service.fleet.find(id);
  const std::optional<Entry> report = service.read([&](Database& database) -> std::optional<Entry> {
    if (state) return require_state(database, name, *state);
    return is_retired ? last_report(database, id) : report_at(database, id, at.value_or(kNow));
  });
  const FleetView fleet = report && (state || is_retired)
                              ? service.fleet.view_of(*report, service.stale_after())
                              : service.fleet.view_of(id, service.stale_after(), at.value_or(kNow));
  if (fleet.nodes.empty() && at) throw Refusal(404, "'{}' was not in the fleet then", clip(name));
  if (fleet.nodes.empty()) throw no_such_node(name);
  const NodeWithDevices node{{fleet, *fleet.nodes.front(), is_retired},
                             service.read(device_rows, fleet, select_devices(fleet, {})),
                             report && report->has_body ? std::optional(report->id) : std::nullopt};
  return json_response(as_json(node));
}

}  // namespace gpuinv::collector
