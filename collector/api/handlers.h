#pragma once

// The functions that answer the routes, and what they share. routes.cpp says which is which.

#include "collector/api/parameters.h"
#include "collector/api/service.h"
#include "collector/http/server.h"

namespace gpuinv::collector {

struct Call {
  Service& service;
  Request request;
  std::vector<std::string> arguments;  // The pieces of the path that match a * of the route.
  Parameters parameters{request.query};
  std::string admin;  // The name of who asks, on the routes for admins.
  Body* body = nullptr;
};

// What answers this request. Throws Refusal where nothing does, or the client may not ask.
Action route(Service& service, Request request);

// Replies with what the work gives, or with the error that it throws.
void answer_on(Workers& workers, const Reply& reply, std::function<Response()> work);

inline Refusal no_such_node(std::string_view name) {
  return {404, "there is no node named '{}'", clip(name)};
}

// Finds a node by its present or a former name, also if it is retired. Throws Refusal.
NodeId require_node(Database& database, const std::string& name);

// Queries run on a worker. They throw Refusal. A parameter that they have not read is refused.
Response list_nodes(Call& call);
Response list_devices(Call& call);
Response list_outliers(Call& call);
Response get_events(Call& call);
Response get_incidents(Call& call);
Response get_faults(Call& call);
Response get_acknowledgements(Call& call);
Response get_changes(Call& call);
Response list_inventories(Call& call);
Response get_inventory(Call& call);
Response get_node_summary(Call& call);
Response get_device_history(Call& call);
Response get_return_report(Call& call);
Response get_return_text(Call& call);
Response get_period_report(Call& call);
Response get_search(Call& call);
Response get_access(Call& call);
Response get_summary(Call& call);
Response get_map(Call& call);
Response get_devices_csv(Call& call);
Response get_nodes_csv(Call& call);
Response get_events_csv(Call& call);
Response get_incidents_csv(Call& call);
Response get_faults_csv(Call& call);
Response get_slurm_nodes(Call& call);
Response get_slurm_gres(Call& call);
Response get_slurm_topology(Call& call);
Response get_metrics(Call& call);
Response get_asset(Call& call);

// Admins' changes run on a worker too, and answer only after the commit.
Response post_acknowledgement(Call& call);
Response delete_acknowledgement(Call& call);
Response delete_node(Call& call);
Response delete_missing_device(Call& call);

// This is called with the head of the request, on the network's thread.
Action post_inventory(Call& call);

}  // namespace gpuinv::collector
