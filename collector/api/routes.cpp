#include <nlohmann/json.hpp>

#include "base/text.h"
#include "collector/api/handlers.h"
#include "inventory/document.h"

namespace gpuinv::collector {
namespace {

using Handler = Response (*)(Call&);

// Runs the handler on one of these workers, once the request's body is in.
Action on_worker(Workers& workers, const Call& call, Handler handler) {
  return [&workers, call, handler](Body& body, const Reply& reply) {
    answer_on(workers, reply, [call = call, &body, handler]() mutable {
      call.body = &body;
      return handler(call);
    });
  };
}

template <Handler kQuery>
Action for_anyone(Call& call) {
  return on_worker(call.service.queries, call, kQuery);
}

template <Handler kQuery>
Action for_readers(Call& call) {
  call.service.settings()->access.admit_reader(call.request);
  const bool looks_back = call.request.query.contains("at");
  Workers& workers = looks_back ? call.service.past_queries : call.service.queries;
  return on_worker(workers, call, [](Call& own) {
    Response response = kQuery(own);
    own.parameters.finish();
    return response;
  });
}

template <Handler kChange>
Action for_admins(Call& call) {
  call.admin = call.service.settings()->access.admit_admin(call.request);
  return on_worker(call.service.parsers, call, kChange);
}

Action get_health(Call& call) {
  return [&service = call.service](Body&, const Reply& reply) {
    service.health.ask([reply](const OptionalText& trouble) {
      reply({trouble ? 503 : 200, "text/plain; charset=utf-8", trouble.value_or("ok") + '\n'});
    });
  };
}

Response get_schema(Call&) { return {200, "application/json", std::string(schema_text())}; }

struct Route {
  std::string_view method;
  std::string_view pattern;  // * is any one piece.
  Action (*accept)(Call&);
};

constexpr Route kRoutes[] = {
    {"POST", "/api/v1/inventories", post_inventory},
    {"GET", "/api/v1/nodes", for_readers<list_nodes>},
    {"GET", "/api/v1/nodes.csv", for_readers<get_nodes_csv>},
    {"GET", "/api/v1/nodes/*", for_readers<get_inventory>},
    {"DELETE", "/api/v1/nodes/*", for_admins<delete_node>},
    {"DELETE", "/api/v1/nodes/*/devices/*", for_admins<delete_missing_device>},
    {"GET", "/api/v1/nodes/*/summary", for_readers<get_node_summary>},
    {"GET", "/api/v1/nodes/*/inventories", for_readers<list_inventories>},
    {"GET", "/api/v1/nodes/*/inventories/*", for_readers<get_inventory>},
    {"GET", "/api/v1/nodes/*/inventories/*/changes", for_readers<get_changes>},
    {"GET", "/api/v1/devices", for_readers<list_devices>},
    {"GET", "/api/v1/devices.csv", for_readers<get_devices_csv>},
    {"GET", "/api/v1/devices/*", for_readers<get_device_history>},
    {"GET", "/api/v1/devices/*/rma", for_readers<get_return_report>},
    {"GET", "/api/v1/devices/*/rma.txt", for_readers<get_return_text>},
    {"GET", "/api/v1/events", for_readers<get_events>},
    {"GET", "/api/v1/events.csv", for_readers<get_events_csv>},
    {"GET", "/api/v1/incidents", for_readers<get_incidents>},
    {"GET", "/api/v1/incidents.csv", for_readers<get_incidents_csv>},
    {"GET", "/api/v1/faults", for_readers<get_faults>},
    {"GET", "/api/v1/faults.csv", for_readers<get_faults_csv>},
    {"GET", "/api/v1/acknowledgements", for_readers<get_acknowledgements>},
    {"POST", "/api/v1/acknowledgements", for_admins<post_acknowledgement>},
    {"DELETE", "/api/v1/acknowledgements/*", for_admins<delete_acknowledgement>},
    {"GET", "/api/v1/report", for_readers<get_period_report>},
    {"GET", "/api/v1/search", for_readers<get_search>},
    {"GET", "/api/v1/access", for_readers<get_access>},
    {"GET", "/api/v1/outliers", for_readers<list_outliers>},
    {"GET", "/api/v1/summary", for_readers<get_summary>},
    {"GET", "/api/v1/map", for_readers<get_map>},
    {"GET", "/api/v1/slurm/nodes.conf", for_readers<get_slurm_nodes>},
    {"GET", "/api/v1/slurm/gres.conf", for_readers<get_slurm_gres>},
    {"GET", "/api/v1/slurm/topology.conf", for_readers<get_slurm_topology>},
    {"GET", "/api/v1/openapi.yaml", for_anyone<get_asset>},
    {"GET", "/api/v1/inventory-1.schema.json", for_anyone<get_schema>},
    {"GET", "/metrics", for_readers<get_metrics>},
    {"GET", "/healthz", get_health},
    {"GET", "/assets/*", for_anyone<get_asset>},
    {"GET", "/", for_anyone<get_asset>},
};

std::optional<std::vector<std::string>> match_path(std::string_view pattern,
                                                   const std::vector<std::string>& path) {
  const std::vector<std::string> pieces = split(pattern, "/");
  if (pieces.size() != path.size()) return std::nullopt;
  std::vector<std::string> arguments;
  for (std::size_t index = 0; index < path.size(); ++index) {
    if (pieces[index] == "*") {
      arguments.push_back(path[index]);
    } else if (pieces[index] != path[index]) {
      return std::nullopt;
    }
  }
  return arguments;
}

}  // namespace

void answer_on(Workers& workers, const Reply& reply, std::function<Response()> work) {
  workers.post([reply, work = std::move(work)] {
    try {
      reply(work());
    } catch (const std::exception&) {
      reply(error_response(std::current_exception()));
    }
  });
}

Action route(Service& service, Request request) {
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  std::vector<std::string> allowed;
  for (const Route& candidate : kRoutes) {
    auto arguments = match_path(candidate.pattern, request.path);
    if (!arguments) continue;
    if (candidate.method == method) {
      Call call{service, std::move(request), std::move(*arguments)};
      return candidate.accept(call);
    }
    allowed.emplace_back(candidate.method);
  }
  if (allowed.empty()) throw Refusal(404, "no such route; /api/v1/openapi.yaml lists them");
  return [methods = join(allowed, ", ")](Body&, const Reply& reply) {
    Response response = json_response({{"error", "this route takes " + methods}}, 405);
    response.headers["Allow"] = methods;
    reply(std::move(response));
  };
}

}  // namespace gpuinv::collector
