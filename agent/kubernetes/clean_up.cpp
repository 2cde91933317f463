// What the chart runs after `helm uninstall`: it takes off the Nodes all that the agents wrote.

#include <nlohmann/json.hpp>
#include <set>

#include "agent/kubernetes/publisher.h"
#include "base/text.h"

namespace gpuinv::kubernetes {
namespace {

// A cluster may have a release for each pool of nodes.
std::set<std::string> nodes_of_other_releases(const Api& api, const std::string& release) {
  std::set<std::string> nodes;
  constexpr std::string_view kAgents = "app.kubernetes.io/name=gpuinv-agent";
  api.list("/api/v1/pods", kAgents, Api::Part::whole, [&](const Json& pod) {
    const Json& metadata = pod.at("metadata");
    const std::string owner = metadata.value("namespace", "") + "/" +
                              metadata.at("labels").value("app.kubernetes.io/instance", "");
    if (owner != release && !metadata.contains("deletionTimestamp")) {
      nodes.insert(pod.at("spec").value("nodeName", ""));
    }
  });
  return nodes;
}

bool has_applied_part(const Json& node) {
  const Json managers = node.at("metadata").value("managedFields", Json::array());
  return std::ranges::any_of(
      managers, [](const Json& entry) { return entry.value("manager", "") == kFieldManager; });
}

// A merge patch for the taint, and for labels in our namespace that were not applied by us.
// It fails if the Node has changed meanwhile.
std::optional<Json> patch_for_the_rest(const Json& node) {
  Json patch;
  const Json labels = node.at("metadata").value("labels", Json::object());
  for (const auto& label : labels.items()) {
    if (label.key().starts_with(kOurNamespace)) patch["metadata"]["labels"][label.key()] = nullptr;
  }
  const Json taints = node.at("spec").value("taints", Json::array());
  Json others = Json::array();
  for (const Json& taint : taints) {
    if (!taint.value("key", "").starts_with(kOurNamespace)) others.push_back(taint);
  }
  if (others != taints) patch["spec"]["taints"] = others;
  if (patch.is_null()) return std::nullopt;
  patch["metadata"]["resourceVersion"] = node.at("metadata").at("resourceVersion");
  return patch;
}

void clean_node(const Api& api, const std::string& name) {
  const std::string path = path_of_node(name);
  const Json nothing{{"apiVersion", "v1"}, {"kind", "Node"}, {"metadata", {{"name", name}}}};
  for (int tries = 1;; ++tries) {
    try {
      const Json node = api.apply(path + "/status", nothing);
      if (const auto patch = patch_for_the_rest(node)) api.merge(path, *patch);
      return;
    } catch (const ApiError& error) {
      if (error.reply.status == 404) return;  // It has left the cluster.
      if (error.reply.status != 409 || tries == kMostTries) throw;
    }
  }
}

std::vector<std::string> nodes_to_clean(const Api& api, const std::string& release) try {
  const std::set<std::string> spared = nodes_of_other_releases(api, release);
  std::vector<std::string> names;
  api.list("/api/v1/nodes", "", Api::Part::whole, [&](const Json& node) {
    const std::string name = node.at("metadata").at("name");
    if (!spared.contains(name) && (has_applied_part(node) || patch_for_the_rest(node))) {
      names.push_back(name);
    }
  });
  return names;
} catch (const ApiError& error) {
  throw Error("cannot list the Nodes and the agents' pods: {}", error.what());
}

}  // namespace

// A Node that is refused does not hold up the others.
int clean_up_nodes(const AgentOptions& options, const std::string& release) {
  const Signals signals(EXIT_FAILURE);
  const Api api(options.service_account, signals.stop_descriptor());
  const std::vector<std::string> names = nodes_to_clean(api, release);
  std::size_t cleaned = 0;
  for (const std::string& name : names) {
    try {
      clean_node(api, name);
      ++cleaned;
    } catch (const ApiError& error) {
      spdlog::error("kubernetes: cannot clean up {}: {}", name, error.what());
    }
  }
  spdlog::info("kubernetes: cleaned up {} of {}", cleaned, count_of(names.size(), "Node"));
  return cleaned == names.size() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace gpuinv::kubernetes
