// The routes that answer with one JSON object.

#include <nlohmann/json.hpp>

#include "collector/api/handlers.h"
#include "collector/api/views.h"

namespace gpuinv::collector {

Response get_node_summary(const Call& call) {
  Parameters(call.request).finish();
  const std::string& name = call.arguments[0];
  const NodeId id =
      call.service.read([&](Database& database) { return require_node(database, name); });
  const Snapshot fleet = call.service.fleet.snapshot_of(id, call.service.stale_after());
  if (fleet.nodes.empty()) throw no_such_node(name);
  const NodeSummary& node = *fleet.nodes.front();
  Json view = view_of(node, fleet);
  view["devices"] = Json::array();
  for (const DeviceSummary& device : node.devices) {
    view["devices"].push_back(view_of(DeviceRow{&node, &device}, fleet));
  }
  return json_response(view);
}

Response get_summary(const Call& call) {
  Parameters(call.request).finish();
  return json_response(view_of(add_up(call.service.snapshot())));
}

Response get_map(const Call& call) {
  Parameters(call.request).finish();
  const Snapshot fleet = call.service.snapshot();
  Json::array_t hostnames;
  Json::array_t states;
  for (const auto& node : fleet.nodes) {
    hostnames.emplace_back(node->hostname);
    states.emplace_back(name_of(fleet.state_of(*node)));
  }
  return json_response({{"hostnames", std::move(hostnames)}, {"states", std::move(states)}});
}

}  // namespace gpuinv::collector
