// The routes that answer with one JSON object.

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "collector/api/handlers.h"
#include "collector/api/views.h"
#include "gzip/gzip.h"

namespace gpuinv::collector {

Response get_inventory(const Call& call) {
  Parameters(call.request).finish();
  const std::string& node = call.arguments[0];
  std::optional<std::int64_t> id;
  if (call.arguments.size() > 1) id = parse_number<std::int64_t>(call.arguments[1]).value_or(0);
  const auto body = call.service.read([&](Store& store) { return store.load_inventory(node, id); });
  if (!body && id) throw Refusal(404, "'{}' has no such inventory", clip(node));
  if (!body) throw no_such_node(node);
  return {200, "application/json", gunzip(*body)};
}

Response get_node_summary(const Call& call) {
  Parameters(call.request).finish();
  const Snapshot fleet = call.service.fleet.snapshot();
  const auto nodes = select_nodes(fleet, {.node = call.arguments[0]});
  if (nodes.empty()) throw no_such_node(call.arguments[0]);
  const NodeSummary& node = *nodes.front();
  Json view = view_of(node, fleet);
  view["devices"] = Json::array();
  for (const DeviceSummary& device : node.devices) {
    view["devices"].push_back(view_of(DeviceRow{&node, &device}, fleet));
  }
  return json_response(view);
}

Response get_device_history(const Call& call) {
  constexpr std::int64_t kMostRows = 1000;
  Parameters parameters(call.request);
  const OptionalText node = parameters.text("node");
  parameters.finish();
  const std::string& name = call.arguments[0];
  return call.service.read([&](Store& store) {
    const std::vector<Placement> placements = store.placements(name, node, kMostRows);
    if (placements.empty()) throw Refusal(404, "no device has the id or serial '{}'", clip(name));
    Json view = {{"placements", Json::array()}, {"events", Json::array()}};
    std::set<std::string> ids;  // The chips of one board share its serial.
    std::map<std::int64_t, Event, std::greater<>> events;
    for (const Placement& placement : placements) {
      view["placements"].push_back(view_of(placement));
      if (!ids.insert(placement.device).second || std::ssize(events) >= kMostRows) continue;
      for (const Event& event : store.events({node, placement.device},
                                             std::numeric_limits<std::int64_t>::max(), kMostRows)) {
        events[event.id] = event;
      }
    }
    for (const auto& entry : events) view["events"].push_back(view_of(entry.second));
    return json_response(view);
  });
}

Response get_summary(const Call& call) {
  Parameters(call.request).finish();
  return json_response(view_of(add_up(call.service.fleet.snapshot())));
}

Response get_map(const Call& call) {
  Parameters(call.request).finish();
  const Snapshot fleet = call.service.fleet.snapshot();
  Json::array_t hostnames;
  Json::array_t states;
  for (const auto& node : fleet.nodes) {
    hostnames.emplace_back(node->hostname);
    states.emplace_back(name_of(fleet.state_of(*node)));
  }
  return json_response({{"hostnames", std::move(hostnames)}, {"states", std::move(states)}});
}

}  // namespace gpuinv::collector
