#include "agent/kubernetes/objects.h"

#include <nlohmann/json.hpp>

#include "agent/kubernetes/api.h"
#include "base/ids.h"

namespace gpuinv::kubernetes {
namespace {

constexpr const char* kCondition = "GpuHealthy";
constexpr const char* kTaint = "gpuinv.feature.node.kubernetes.io/unhealthy";

// Null where it is missing.
Json part_at(const Json& object, const char* pointer) {
  const Json::json_pointer place(pointer);
  return object.contains(place) ? object.at(place) : Json();
}

Json our_condition(const Json& node) {
  for (const Json& condition : part_at(node, "/status/conditions")) {
    if (condition.at("type") == kCondition) return condition;
  }
  return Json::object();
}

std::string condition_status(NodeStatus status) {
  if (status == NodeStatus::unknown) return "Unknown";
  return status == NodeStatus::critical ? "False" : "True";
}

// A label in our namespace is ours, whoever has edited it. Any other is its first writer's.
Json labels_for(const Json& node, const std::optional<LabelSet>& wanted) {
  Json applied;
  for (const Json& entry : part_at(node, "/metadata/managedFields")) {
    if (entry.value("manager", "") == kFieldManager && entry.value("operation", "") == "Apply") {
      applied = part_at(entry, "/fieldsV1/f:metadata/f:labels");
    }
  }
  LabelSet labels = wanted.value_or(LabelSet());
  const Json present = part_at(node, "/metadata/labels");
  for (const auto& [name, value] : present.items()) {
    if (applied.contains("f:" + name)) {
      if (!wanted) labels[name] = value.get<std::string>();
    } else if (!name.starts_with("gpuinv.feature.node.kubernetes.io/")) {
      labels.erase(name);
    }
  }
  return labels;
}

}  // namespace

Json own_part_of(const Json& node, const News& news) {
  const Json before = our_condition(node);
  const std::string status = condition_status(news.status);
  const std::string since = before.value("status", "") == status
                                ? before.value("lastTransitionTime", news.time)
                                : news.time;
  const Json condition{{"type", kCondition},          {"status", status},
                       {"reason", news.reason},       {"message", news.message},
                       {"lastTransitionTime", since}, {"lastHeartbeatTime", news.time}};
  return {{"apiVersion", "v1"},
          {"kind", "Node"},
          {"metadata", {{"name", news.node}, {"labels", labels_for(node, news.labels)}}},
          {"status", {{"conditions", Json::array({condition})}}}};
}

// Taints are one atomic list, so the others' are sent back with ours.
std::optional<Json> taint_patch(const Json& node, const News& news, bool may_taint) {
  Json taints = Json::array();
  bool is_tainted = false;
  for (const Json& taint : part_at(node, "/spec/taints")) {
    if (taint.at("key") == kTaint) {
      is_tainted = true;
    } else {
      taints.push_back(taint);
    }
  }
  // Not being able to look neither starts nor ends it.
  const bool is_sick =
      news.status == NodeStatus::unknown ? is_tainted : news.status == NodeStatus::critical;
  if (is_tainted == (may_taint && is_sick)) return std::nullopt;
  if (!is_tainted) taints.push_back({{"key", kTaint}, {"effect", "NoSchedule"}});
  return Json{{"metadata", {{"resourceVersion", node.at("metadata").at("resourceVersion")}}},
              {"spec", {{"taints", taints}}}};
}

std::optional<Event> change_of_health(const Json& node, const News& news) {
  const Json before = our_condition(node);
  const bool is_same = before.empty()
                           ? news.status == NodeStatus::ok
                           : before.value("reason", "") == news.reason &&
                                 before.value("status", "") == condition_status(news.status);
  if (is_same) return std::nullopt;
  return Event{.key = before.dump() + news.reason,
               .is_warning = news.status != NodeStatus::ok,
               .reason = news.reason,
               .message = news.message,
               .first_time = news.time,
               .last_time = news.time};
}

Json event_object(const Json& node, const Event& event) {
  const Json& name = node.at("metadata").at("name");
  const Json& uid = node.at("metadata").at("uid");
  return {
      {"apiVersion", "v1"},
      {"kind", "Event"},
      {"metadata", {{"name", "gpuinv." + hash_text(uid.dump() + event.key)}}},
      {"involvedObject", {{"apiVersion", "v1"}, {"kind", "Node"}, {"name", name}, {"uid", uid}}},
      {"source", {{"component", "gpuinv"}, {"host", name}}},
      {"type", event.is_warning ? "Warning" : "Normal"},
      {"reason", event.reason},
      {"message", event.message},
      {"firstTimestamp", event.first_time},
      {"lastTimestamp", event.last_time},
      {"count", std::min<std::int64_t>(event.count, INT32_MAX)}};
}

}  // namespace gpuinv::kubernetes
