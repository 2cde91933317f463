// The routes about the fleet as a whole: its totals as JSON and for Prometheus, and its map.

#include <numeric>

#include "collector/api/filters.h"
#include "collector/api/table.h"
#include "render/metrics_text.h"

namespace gpuinv::collector {
namespace {

template <class Enum>
using CountsByState = std::array<std::int64_t, names_of(Enum{}).size()>;

// GPUs are all devices but processors.
struct Totals {
  // By vendor, and by the model's name or the driver's version.
  using Groups = std::map<std::pair<OptionalText, OptionalText>, CountsByState<State>>;

  CountsByState<NodeState> nodes{};
  CountsByState<State> gpus{};
  CountsByState<ServiceState> service{};  // Of the nodes that have one.
  std::int64_t attention = 0;
  std::int64_t acknowledged = 0;
  std::int64_t usable_gpus = 0;
  std::int64_t stale_gpus = 0;  // They count as unknown.
  std::int64_t drained_gpus = 0;
  Bytes memory_bytes = 0;  // Without what is shared with hosts.
  Groups models;
  Groups drivers;
  std::map<std::string, std::int64_t> nodes_by_finding;
};

Totals add_up(const FleetView& fleet) {
  Totals totals;
  // Like nodes share their models, so the GPUs are first counted by those.
  std::unordered_map<const DeviceModel*, CountsByState<State>> by_model;
  for (const SharedNode& node : fleet.nodes) {
    ++totals.nodes[static_cast<std::size_t>(fleet.state_of(*node))];
    const auto& service = node->snapshot->service;
    if (service) ++totals.service[static_cast<std::size_t>(service->state)];
    totals.attention += fleet.needs_attention(*node) ? 1 : 0;
    totals.acknowledged += fleet.is_acknowledged(*node) ? 1 : 0;
    for (const std::string& code : node->snapshot->findings) ++totals.nodes_by_finding[code];
    for (const DeviceSummary& device : node->devices()) {
      const DeviceModel& model = node->model_of(device);
      if (model.type == DeviceType::cpu) continue;
      ++by_model[&model][static_cast<std::size_t>(fleet.state_of(*node, device))];
      totals.usable_gpus += fleet.is_usable(*node, device) ? 1 : 0;
      totals.stale_gpus += fleet.is_stale(*node) ? 1 : 0;
      totals.drained_gpus += is_out_of_service(service) ? 1 : 0;
      if (model.memory_shared_with_host) continue;
      // A node can claim any size, and the sum must not overflow.
      const Bytes room = std::numeric_limits<Bytes>::max() - totals.memory_bytes;
      totals.memory_bytes += std::min(model.memory_bytes.value_or(0), room);
    }
  }
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): sums have no order.
  for (const auto& [model, counts] : by_model) {
    for (auto* sum : {&totals.gpus, &totals.models[{model->vendor, model->name}],
                      &totals.drivers[{model->vendor, model->driver}]}) {
      std::ranges::transform(*sum, counts, sum->begin(), std::plus());
    }
  }
  return totals;
}

// How many nodes have each value of each label. Only the first hundred keys are counted, and the
// first hundred values of each, since a label can be different on every node.
auto count_labels(const FleetView& fleet) {
  constexpr std::size_t kMost = 100;
  std::map<std::string, std::map<std::string, std::int64_t>> labels;
  for (const SharedNode& node : fleet.nodes) {
    for (const auto& [key, value] : node->snapshot->labels) {
      if (labels.size() == kMost && !labels.contains(key)) continue;
      auto& values = labels[key];
      if (values.size() < kMost || values.contains(value)) ++values[value];
    }
  }
  return labels;
}

template <class Enum>
Json counts_json(const CountsByState<Enum>& counts) {
  Json json = {{"total", std::reduce(counts.begin(), counts.end())}};
  for (std::size_t index = 0; index < counts.size(); ++index) {
    json[names_of(Enum{})[index]] = counts[index];
  }
  json.erase("unrecognised");
  return json;
}

// The most common first.
Json groups_json(const Totals::Groups& groups, const char* key) {
  Json::array_t items;
  for (const auto& [group, counts] : groups) {
    items.push_back({{"vendor", as_json(group.first)},
                     {key, as_json(group.second)},
                     {"gpus", counts_json<State>(counts)}});
  }
  std::ranges::stable_sort(items, std::greater(), [](const Json& item) {
    return item["gpus"]["total"].get<std::int64_t>();
  });
  return items;
}

void add_count(MetricsText& metrics, const MetricsText::Labels& labels, std::int64_t count) {
  metrics.sample(labels, static_cast<double>(count));
}

void add_gpu_groups(MetricsText& metrics, const char* label, const Totals::Groups& groups) {
  // To Prometheus an unknown label is an empty one, and two equal series spoil the whole scrape.
  std::map<std::tuple<std::string, std::string, std::size_t>, std::int64_t> series;
  for (const auto& [group, counts] : groups) {
    for (std::size_t state = 0; state < counts.size(); ++state) {
      series[{group.first.value_or(""), group.second.value_or(""), state}] += counts[state];
    }
  }
  for (const auto& [key, count] : series) {
    add_count(metrics,
              {{"vendor", std::get<0>(key)},
               {label, std::get<1>(key)},
               {"state", std::string(names_of(State{})[std::get<2>(key)])}},
              count);
  }
}

template <class Enum>
void add_counts(MetricsText& metrics, const char* label, const auto& counts) {
  for (std::size_t index = 0; const std::string_view name : names_of(Enum{})) {
    if (name != "unrecognised") add_count(metrics, {{label, std::string(name)}}, counts[index]);
    ++index;
  }
}

constexpr std::string_view kLabelGroup = "label:";

OptionalText group_of(const Snapshot& node, std::string_view group) {
  if (!group.starts_with(kLabelGroup)) return node.rack;
  const auto label = node.labels.find(group.substr(kLabelGroup.size()));
  return label == node.labels.end() ? OptionalText() : label->second;
}

}  // namespace

Response get_summary(Call& call) {
  const FleetView fleet = call.service.view(call.parameters.as_of());
  const Totals totals = add_up(fleet);
  Json codes = Json::array();
  for (const auto& entry : finding_codes()) codes.push_back(entry.first);
  return json_response({{"nodes", counts_json<NodeState>(totals.nodes)},
                        {"gpus", counts_json<State>(totals.gpus)},
                        {"attention", totals.attention},
                        {"acknowledged", totals.acknowledged},
                        {"usable_gpus", totals.usable_gpus},
                        {"stale_gpus", totals.stale_gpus},
                        {"drained_gpus", totals.drained_gpus},
                        {"service", counts_json<ServiceState>(totals.service)},
                        {"memory_bytes", totals.memory_bytes},
                        {"models", groups_json(totals.models, "name")},
                        {"drivers", groups_json(totals.drivers, "version")},
                        {"findings", totals.nodes_by_finding},
                        {"labels", count_labels(fleet)},
                        {"codes", std::move(codes)}});
}

Response get_metrics(Call& call) {
  call.parameters = Parameters();  // A scraper may add some of its own.
  const FleetView fleet = call.service.view();
  const Totals totals = add_up(fleet);
  MetricsText metrics;
  metrics.gauge("gpuinv_fleet_nodes", "Nodes in each state.");
  add_counts<NodeState>(metrics, "state", totals.nodes);
  metrics.gauge("gpuinv_fleet_service_nodes", "Nodes by whether their scheduler gives them jobs.");
  add_counts<ServiceState>(metrics, "state", totals.service);
  metrics.gauge("gpuinv_fleet_gpus", "GPUs and accelerators, by model and state.");
  add_gpu_groups(metrics, "model", totals.models);
  metrics.gauge("gpuinv_fleet_driver_gpus", "GPUs and accelerators, by driver and state.");
  add_gpu_groups(metrics, "driver", totals.drivers);
  metrics.gauge("gpuinv_fleet_memory_bytes", "GPU memory that is not shared with a host.");
  add_count(metrics, {}, totals.memory_bytes);
  metrics.gauge("gpuinv_fleet_finding_nodes", "Nodes that have a warning or critical finding.");
  for (const auto& [code, count] : totals.nodes_by_finding)
    add_count(metrics, {{"code", code}}, count);
  metrics.gauge("gpuinv_fleet_node_attention", "1 for each node whose state is not ok.");
  for (const auto& node : fleet.nodes) {
    const NodeState state = fleet.state_of(*node);
    if (state == NodeState::ok) continue;
    add_count(metrics, {{"node", node->hostname}, {"state", std::string(name_of(state))}}, 1);
  }
  metrics.gauge("gpuinv_fleet_node_acknowledged", "1 for each node whose faults are all known.");
  for (const auto& node : fleet.nodes) {
    if (fleet.is_acknowledged(*node)) add_count(metrics, {{"node", node->hostname}}, 1);
  }
  const ReportCounts& reports = call.service.counts;
  metrics.counter("gpuinv_collector_reports_total", "Reports that were posted, by their outcome.");
  add_counts<Outcome>(metrics, "outcome", reports.accepted);
  add_count(metrics, {{"outcome", "refused"}}, reports.refused);
  add_count(metrics, {{"outcome", "failed"}}, reports.failed);
  metrics.counter("gpuinv_collector_messages_total", "Attempts to tell a receiver, by outcome.");
  add_counts<Delivery>(metrics, "outcome", call.service.deliveries);
  return {200, "text/plain; version=0.0.4; charset=utf-8", metrics.text()};
}

Response get_map(Call& call) {
  const OptionalText group = call.parameters.text("group");
  if (group && group != "chassis" && !group->starts_with(kLabelGroup)) {
    throw bad_value("group", *group, "chassis or label:KEY");
  }
  const FleetView fleet = call.service.view(call.parameters.as_of());
  Json::array_t hostnames;
  Json::array_t states;
  Json::array_t acknowledged;
  Json::array_t groups;
  for (const SharedNode& node : fleet.nodes) {
    if (fleet.is_acknowledged(*node)) acknowledged.emplace_back(hostnames.size());
    hostnames.emplace_back(node->hostname);
    states.emplace_back(name_of(fleet.state_of(*node)));
    if (group) groups.push_back(as_json(group_of(*node->snapshot, *group)));
  }
  return json_response({{"hostnames", std::move(hostnames)},
                        {"states", std::move(states)},
                        {"acknowledged", std::move(acknowledged)},
                        {"groups", group ? Json(std::move(groups)) : Json()}});
}

}  // namespace gpuinv::collector
