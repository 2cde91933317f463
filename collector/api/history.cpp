// The routes that answer from the database, with what has been.

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "collector/api/handlers.h"
#include "collector/api/views.h"
#include "collector/store/entries.h"
#include "collector/store/events.h"
#include "collector/store/incidents.h"
#include "collector/store/nodes.h"
#include "collector/store/sightings.h"

namespace gpuinv::collector {
namespace {

constexpr std::int64_t kMostRowsOfDevice = 1000;

// A page of rows with falling ids. The cursor is the last id that was given.
class IdPage {
 public:
  explicit IdPage(Parameters& parameters)
      : limit_(parameters.limit()),
        below_(parameters.number("cursor").value_or(Window().below_id)) {}

  // One more than a page shows whether there is another.
  Window window() const { return {below_, limit_ + 1}; }

  Response of(const auto& listing) const {
    Json::array_t items;
    for (const auto& row : listing.rows) {
      if (std::ssize(items) == limit_) {
        const std::string last = items.back()["id"].dump();
        return list_response(std::move(items), listing.total, last);
      }
      items.push_back(view_of(row));
    }
    return list_response(std::move(items), listing.total, std::nullopt);
  }

 private:
  std::int64_t limit_;
  std::int64_t below_;
};

// A name that no node has had matches nothing.
std::optional<NodeId> node_filter(Database& database, const OptionalText& name) {
  return name ? std::optional(find_node(database, *name).value_or(0)) : std::nullopt;
}

template <class Row>
Json newest_first(std::vector<Row> rows, const auto& key_of) {
  std::ranges::stable_sort(rows, std::greater(), key_of);
  Json views = Json::array();
  for (const Row& row : rows) views.push_back(view_of(row));
  return views;
}

}  // namespace

NodeId require_node(Database& database, const std::string& name) {
  const auto node = find_node(database, name);
  if (!node) throw no_such_node(name);
  return *node;
}

Response get_events(const Call& call) {
  Parameters parameters(call.request);
  const IdPage page(parameters);
  const OptionalText node = parameters.text("node");
  EventFilter filter{
      {}, parameters.text("device"), parameters.event_kind(), parameters.time("since")};
  parameters.finish();
  return page.of(call.service.read([&](Database& database) {
    filter.node = node_filter(database, node);
    return list_events(database, filter, page.window());
  }));
}

Response get_incidents(const Call& call) {
  Parameters parameters(call.request);
  const IdPage page(parameters);
  const OptionalText node = parameters.text("node");
  IncidentFilter filter{.device = parameters.text("device"),
                        .code = parameters.text("code"),
                        .severity = parameters.severity(),
                        .since = parameters.time("since")};
  if (parameters.text("open")) filter.is_open = parameters.flag("open");
  parameters.finish();
  return page.of(call.service.read([&](Database& database) {
    filter.node = node_filter(database, node);
    return list_incidents(database, filter, page.window());
  }));
}

Response list_inventories(const Call& call) {
  Parameters parameters(call.request);
  const IdPage page(parameters);
  parameters.finish();
  return page.of(call.service.read([&](Database& database) {
    return list_bodies(database, require_node(database, call.arguments[0]), page.window());
  }));
}

Response get_inventory(const Call& call) {
  Parameters(call.request).finish();
  const std::string& name = call.arguments[0];
  const bool wants_latest = call.arguments.size() == 1;
  const OptionalText body = call.service.read([&](Database& database) -> OptionalText {
    const NodeId node = require_node(database, name);
    const auto entry =
        wants_latest ? last_report(database, node)
                     : load_entry(database, parse_number<EntryId>(call.arguments[1]).value_or(0));
    if (!entry || entry->node_id != node) return std::nullopt;
    if (wants_latest && call.service.fleet.snapshot_of(node, {}).nodes.empty()) return std::nullopt;
    return call.service.inventory_of(database, *entry);
  });
  if (!body && wants_latest) throw no_such_node(name);
  if (!body) throw Refusal(404, "'{}' has no such inventory", clip(name));
  return {200, "application/json", *body};
}

Response get_device_history(const Call& call) {
  Parameters parameters(call.request);
  const OptionalText node_name = parameters.text("node");
  parameters.finish();
  const std::string& name = call.arguments[0];
  std::vector<Stay> stays;
  std::map<std::int64_t, Event> events;  // A replacement concerns two cards.
  std::vector<Incident> incidents;
  call.service.read([&](Database& database) {
    const auto node = node_filter(database, node_name);
    for (const std::string& card : cards_named(database, clip(name))) {
      if (std::ssize(stays) + std::ssize(events) >= 2 * kMostRowsOfDevice) break;
      // Where a card that travels has gone, only other nodes say.
      auto sightings = sightings_of(database, card, node, kMostRowsOfDevice);
      if (node && !sightings.empty() && sightings.front().card.travels) {
        sightings = sightings_of(database, card, std::nullopt, kMostRowsOfDevice);
      }
      for (Stay& stay : stays_of(std::move(sightings), call.service.stale_after())) {
        if (!node || stay.sighting.node_id == node) stays.push_back(std::move(stay));
      }
      const Window window{.limit = kMostRowsOfDevice};
      for (const Event& event : list_events(database, {node, card}, window).rows)
        events[event.id] = event;
      std::ranges::move(list_incidents(database, {node, card}, window).rows,
                        std::back_inserter(incidents));
    }
  });
  if (stays.empty()) throw Refusal(404, "no device has the id or serial '{}'", clip(name));
  Json event_views = Json::array();
  for (auto at = events.rbegin(); at != events.rend(); ++at)
    event_views.push_back(view_of(at->second));
  return json_response(
      {{"placements",
        newest_first(std::move(stays), [](const Stay& stay) { return stay.sighting.since.rank; })},
       {"events", std::move(event_views)},
       {"incidents", newest_first(std::move(incidents), &Incident::started_at)}});
}

}  // namespace gpuinv::collector
