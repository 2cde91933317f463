#include "agent/kubernetes/publisher.h"

#include <nlohmann/json.hpp>

#include "agent/kubernetes/taint.h"
#include "base/ids.h"

namespace gpuinv::kubernetes {
namespace {

constexpr const char* kCondition = "GpuHealthy";
constexpr const char* kRemedyCondition = "GpuRemedyWanted";

// Null where it is missing.
Json part_at(const Json& object, const char* pointer) {
  const Json::json_pointer place(pointer);
  return object.contains(place) ? object.at(place) : Json();
}

Json condition_of(const Json& node, const char* type) {
  for (const Json& condition : part_at(node, "/status/conditions")) {
    if (condition.at("type") == type) return condition;
  }
  return Json::object();
}

std::string condition_status(NodeStatus status) {
  if (status == NodeStatus::unknown) return "Unknown";
  return status == NodeStatus::critical ? "False" : "True";
}

// A label in our namespace is ours, whoever has edited it. Any other belongs to its first writer.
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
    } else if (!name.starts_with(kOurNamespace)) {
      labels.erase(name);
    }
  }
  return labels;
}

Json condition_for(const Json& node, const News& news, const char* type, const std::string& status,
                   const std::string& reason) {
  const Json before = condition_of(node, type);
  const std::string since = before.value("status", "") == status
                                ? before.value("lastTransitionTime", news.time)
                                : news.time;
  return {{"type", type},
          {"status", status},
          {"reason", reason},
          {"message", news.message},
          {"lastTransitionTime", since},
          {"lastHeartbeatTime", news.time}};
}

// What is only inferred could have every node rebooted, so it needs the taint that the brake
// grants.
Json remedy_condition(const Json& node, const News& news, bool is_tainted) {
  const auto with = [&](const std::string& status, const std::string& reason) {
    return condition_for(node, news, kRemedyCondition, status, reason);
  };
  if (news.status == NodeStatus::unknown) return with("Unknown", news.reason);
  if (news.is_inferred && !is_tainted) return with("False", "DrainWithheld");
  return with(news.remedy == Remedy::none ? "False" : "True", camel_case(name_of(news.remedy)));
}

// Our labels and our conditions, to be applied to the Node's status.
Json own_part_of(const Json& node, const News& news, bool is_tainted) {
  const Json conditions = Json::array(
      {condition_for(node, news, kCondition, condition_status(news.status), news.reason),
       remedy_condition(node, news, is_tainted)});
  return {{"apiVersion", "v1"},
          {"kind", "Node"},
          {"metadata", {{"name", news.node}, {"labels", labels_for(node, news.labels)}}},
          {"status", {{"conditions", conditions}}}};
}

// An Event for a change of health, unless the Node's condition says the same already.
std::optional<Event> change_of_health(const Json& node, const News& news) {
  const Json before = condition_of(node, kCondition);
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

// The Events of a Node can only be in the namespace `default`.
void record_event(const Api& api, const Json& node, const Event& event) {
  const Json& name = node.at("metadata").at("name");
  const Json& uid = node.at("metadata").at("uid");
  const std::string event_name = "gpuinv." + hash_text(uid.dump() + event.key);
  const Json object{
      {"apiVersion", "v1"},
      {"kind", "Event"},
      {"metadata", {{"name", event_name}}},
      {"involvedObject", {{"apiVersion", "v1"}, {"kind", "Node"}, {"name", name}, {"uid", uid}}},
      {"source", {{"component", "gpuinv"}, {"host", name}}},
      {"type", event.is_warning ? "Warning" : "Normal"},
      {"reason", event.reason},
      {"message", event.message},
      {"firstTimestamp", event.first_time},
      {"lastTimestamp", event.last_time},
      {"count", std::min<std::int64_t>(event.count, INT32_MAX)}};
  api.apply("/api/v1/namespaces/default/events/" + event_name, object);
}

}  // namespace

Publisher::Publisher(const AgentOptions& options, int cancel)
    : api_(options.service_account, cancel), may_taint_(options.taint) {}

void Publisher::post(News news) {
  const std::scoped_lock lock(mutex_);
  newest_ = std::move(news);
  posted_.ring();
  if (!thread_.joinable()) thread_ = std::jthread([this] { keep_publishing(); });
}

void Publisher::keep_publishing() {
  constexpr std::chrono::seconds kLongestWait{30};
  std::minstd_rand random(std::random_device{}());
  int failures = 0;
  while (!is_readable(stop_.descriptor())) {
    std::unique_lock lock(mutex_);
    posted_.silence();
    const News news = newest_.value();
    lock.unlock();
    const std::optional<Reply> failure = publish(news);
    failures = failure ? failures + 1 : 0;
    wait_for_any({stop_.descriptor(), posted_.descriptor()},
                 failure ? Steady::now() + backoff(*failure, failures, kLongestWait, random)
                         : Steady::time_point::max());
  }
}

// A step that is refused does not hold up the others.
std::optional<Reply> Publisher::publish(const News& news) {
  std::optional<Reply> failure;
  const auto attempt = [&](std::string_view what, const auto& step) {
    Reply reply;
    try {
      step();
      return true;
    } catch (const ApiError& error) {
      reply = error.reply;
    } catch (const Json::exception&) {
      reply.kind = reply.text = "the answer is no Node";
    }
    reply.text = fmt::format("kubernetes: cannot {}: {}", what, reply.text);
    if (!failure) failure = reply;
    return false;
  };
  const std::string path = path_of_node(news.node);
  Json node;
  if (attempt("read the Node", [&] { node = api_.get(path + "/status"); })) {
    bool is_tainted = false;
    attempt("change the taint", [&] { is_tainted = keep_taint(api_, node, news, may_taint_); });
    attempt("set the labels and the condition",
            [&] { api_.apply(path + "/status", own_part_of(node, news, is_tainted)); });
    attempt("record an Event", [&] {
      if (const auto change = change_of_health(node, news)) record_event(api_, node, *change);
      tell_faults(node, news);
    });
  }
  if (!failure) {
    spdlog::debug("kubernetes: the Node is current");
    trouble_.clear("kubernetes: the Node is current again");
  } else if (!is_readable(api_.cancel_descriptor())) {
    trouble_.report(failure->text, failure->kind);
  }
  return failure;
}

void Publisher::tell_faults(const Json& node, const News& news) {
  std::map<std::string, std::int64_t> counts;
  for (const Event& fault : news.faults) {
    if (told_counts_[fault.key] != fault.count) record_event(api_, node, fault);
    counts[fault.key] = told_counts_[fault.key] = fault.count;
  }
  told_counts_ = std::move(counts);
}

}  // namespace gpuinv::kubernetes
