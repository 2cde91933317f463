#include "agent/kubernetes/publisher.h"

#include <nlohmann/json.hpp>

#include "agent/kubernetes/objects.h"
#include "agent/retry.h"

namespace gpuinv::kubernetes {

Publisher::Publisher(const AgentOptions& options, int cancel)
    : api_(options.service_account, cancel), may_taint_(options.taint), cancel_(cancel) {}

Publisher::~Publisher() {
  stop_.ring();
  if (thread_.joinable()) thread_.join();
}

void Publisher::post(News news) {
  const std::scoped_lock lock(mutex_);
  newest_ = std::move(news);
  posted_.ring();
  if (!thread_.joinable()) thread_ = std::thread([this] { keep_publishing(); });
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
  const std::string path = "/api/v1/nodes/" + percent_encoded(news.node);
  Json node;
  if (attempt("read the Node", [&] { node = api_.get(path + "/status"); })) {
    attempt("change the taint", [&] { set_taint(path, node, news); });
    attempt("set the labels and the condition",
            [&] { api_.apply(path + "/status", own_part_of(node, news)); });
    attempt("record an Event", [&] {
      if (const auto change = change_of_health(node, news)) tell(node, *change);
      tell_faults(node, news);
    });
  }
  if (!failure) {
    spdlog::debug("kubernetes: the Node is current");
    trouble_.clear("kubernetes: the Node is current again");
  } else if (!is_readable(cancel_)) {
    trouble_.report(failure->text, failure->kind);
  }
  return failure;
}

void Publisher::set_taint(const std::string& path, Json& node, const News& news) const {
  constexpr int kMostTries = 5;
  for (int tries = 1; const auto patch = taint_patch(node, news, may_taint_); ++tries) {
    try {
      api_.merge(path, *patch);
      const bool added = may_taint_ && news.status == NodeStatus::critical;
      spdlog::info("kubernetes: {} the taint", added ? "set" : "removed");
      return;
    } catch (const ApiError& error) {
      if (error.reply.status != 409 || tries == kMostTries) throw;
    }
    node = api_.get(path + "/status");
  }
}

// The Events of a Node can only be in this namespace.
void Publisher::tell(const Json& node, const Event& event) const {
  const Json object = event_object(node, event);
  api_.apply("/api/v1/namespaces/default/events/" + object["metadata"]["name"].get<std::string>(),
             object);
}

void Publisher::tell_faults(const Json& node, const News& news) {
  std::map<std::string, std::int64_t> counts;
  for (const Event& fault : news.faults) {
    if (told_counts_[fault.key] != fault.count) tell(node, fault);
    counts[fault.key] = told_counts_[fault.key] = fault.count;
  }
  told_counts_ = std::move(counts);
}

}  // namespace gpuinv::kubernetes
