#include "agent/kubernetes/taint.h"

#include <nlohmann/json.hpp>

#include "agent/log.h"
#include "agent/waiting.h"
#include "base/text.h"
#include "health/brake.h"

namespace gpuinv::kubernetes {
namespace {

constexpr const char* kTaint = "gpuinv.feature.node.kubernetes.io/unhealthy";
constexpr const char* kBrakeLabel = "gpuinv.feature.node.kubernetes.io/inferred-taint";
constexpr const char* kHeld = "held";
constexpr std::string_view kAsked = "asked-";

struct Taint {
  bool is_set = false;
  OptionalText brake_label;

  bool operator==(const Taint&) const = default;
};

OptionalText label_on(const Json& node, const char* name) {
  const Json labels = node.at("metadata").value("labels", Json::object());
  return labels.contains(name) ? OptionalText(labels.at(name).get<std::string>()) : std::nullopt;
}

Json taints_on(const Json& node) {
  return node.value("spec", Json::object()).value("taints", Json::array());
}

// Goes by our count label, or by NVIDIA's under `gfd`. Our count leaves out failed GPUs, so a
// critical node counts too.
bool is_gpu_node(const Json& node) {
  return label_on(node, "gpuinv.feature.node.kubernetes.io/count").value_or("0") != "0" ||
         label_on(node, "gpuinv.feature.node.kubernetes.io/health") == "critical" ||
         label_on(node, "nvidia.com/gpu.count").value_or("0") != "0";
}

Taint taint_of(const Json& node) {
  Taint taint{.brake_label = label_on(node, kBrakeLabel)};
  for (const Json& one : taints_on(node)) taint.is_set = taint.is_set || one.at("key") == kTaint;
  return taint;
}

// A merge patch, which fails if the Node has changed meanwhile. Taints are one atomic list, so the
// others' are sent back with ours.
Json taint_patch(const Json& node, const Taint& wanted) {
  Json taints = Json::array();
  for (const Json& taint : taints_on(node)) {
    if (taint.at("key") != kTaint) taints.push_back(taint);
  }
  if (wanted.is_set) taints.push_back({{"key", kTaint}, {"effect", "NoSchedule"}});
  const Json label = wanted.brake_label ? Json(*wanted.brake_label) : Json();
  return {{"metadata",
           {{"resourceVersion", node.at("metadata").at("resourceVersion")},
            {"labels", {{kBrakeLabel, label}}}}},
          {"spec", {{"taints", taints}}}};
}

Census take_census(const Api& api, const News& news) {
  Census census;
  api.list("/api/v1/nodes", "", Api::Part::metadata, [&](const Json& node) {
    if (is_gpu_node(node)) ++census.gpu_nodes;
    const std::string name = node.at("metadata").at("name");
    const std::string label = name == news.node ? "" : label_on(node, kBrakeLabel).value_or("");
    if (label == kHeld) ++census.taken;
    if (label.starts_with(kAsked)) {
      census.count_request(label.substr(kAsked.size()), name < news.node, current_time());
    }
  });
  census.places = std::max(kAlwaysDrained, news.taint_at_most.of(census.gpu_nodes));
  return census;
}

void set_taint(const Api& api, Json& node, const News& news, const Taint& wanted) {
  const std::string path = path_of_node(news.node);
  for (int tries = 1; taint_of(node) != wanted; ++tries) {
    try {
      const bool was_set = taint_of(node).is_set;
      node = api.merge(path, taint_patch(node, wanted));
      if (was_set != wanted.is_set) {
        spdlog::info("kubernetes: {} the taint", wanted.is_set ? "set" : "removed");
      }
      return;
    } catch (const ApiError& error) {
      if (error.reply.status != 409 || tries == kMostTries) throw;
    }
    node = api.get(path + "/status");
  }
}

// A request that is still undecided in the end counts as refused, until the next scan.
Census ask_brake(const Api& api, Json& node, const News& news) {
  constexpr int kMostLooks = 20;
  Census census = take_census(api, news);
  if (census.admission() == Admission::refused) return census;
  const std::string request =
      fmt::format("{}{}", kAsked, current_time().time_since_epoch().count());
  set_taint(api, node, news, {taint_of(node).is_set, request});
  for (int looks = 1;
       (census = take_census(api, news)).admission() == Admission::undecided && looks < kMostLooks;
       ++looks) {
    wait_for_any({api.cancel_descriptor()}, Steady::now() + std::chrono::seconds(1));
  }
  return census;
}

// Notes the taint for the next scan to report. A changed note triggers a scan, so it must hold
// nothing that changes by itself.
void note_service(const News& news, bool is_tainted, const OptionalText& withheld) try {
  ServiceStatus service{.state = is_tainted ? ServiceState::drained : ServiceState::in_service,
                        .reason = is_tainted ? OptionalText(news.reason) : std::nullopt,
                        .drain_withheld = withheld};
  const auto earlier = news.service_file.load();
  if (earlier && earlier->status.state == service.state) {
    service.since = earlier->status.since;
  } else if (earlier || is_tainted) {
    service.since = news.time;
  }
  news.service_file.store({service});
} catch (const FileError& error) {
  spdlog::warn("kubernetes: the inventory will not show the taint: {}", error.what());
}

}  // namespace

bool keep_taint(const Api& api, Json& node, const News& news, bool may_taint) {
  if (!may_taint) {
    set_taint(api, node, news, {});
    // A note from the time when tainting was on would call the node drained for ever.
    if (news.service_file.load()) note_service(news, false, std::nullopt);
    return false;
  }
  // A node whose health is unknown keeps the taint that it has, or stays without.
  if (news.status == NodeStatus::unknown) return taint_of(node).is_set;
  Taint wanted = news.is_inferred ? Taint{true, kHeld} : Taint{news.status == NodeStatus::critical};
  OptionalText withheld;
  if (news.is_inferred && taint_of(node).brake_label != kHeld) {
    if (const Census census = ask_brake(api, node, news);
        census.admission() != Admission::granted) {
      wanted = {};
      withheld = fmt::format(
          "it still gets pods, since kubernetes.taint_at_most lets only {} of {} be tainted for "
          "what is inferred",
          census.places, count_of(census.gpu_nodes, "GPU node"));
    }
  }
  set_taint(api, node, news, wanted);
  note_service(news, wanted.is_set, withheld);
  return wanted.is_set;
}

}  // namespace gpuinv::kubernetes
