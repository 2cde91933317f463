#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "agent/daemon.h"
#include "agent/kubernetes/api.h"
#include "agent/kubernetes/news.h"
#include "agent/log.h"
#include "agent/waiting.h"

namespace gpuinv::kubernetes {

// Keeps the agent's own Node in step with the newest scan.
class Publisher {
 public:
  // Throws Error outside a pod. All that it does is cut short once `cancel` is readable.
  Publisher(const AgentOptions& options, int cancel);
  ~Publisher() { stop_.ring(); }

  // Returns at once: a thread of its own sends it, with retries, unless newer news comes first.
  void post(News news);

  // Instead of post(): one try. Gives what went wrong, which is also logged.
  std::optional<Reply> publish(const News& news);

 private:
  void keep_publishing();
  void tell_faults(const Json& node, const News& news);

  Api api_;
  bool may_taint_;
  std::map<std::string, std::int64_t> told_counts_;
  Trouble trouble_;
  std::mutex mutex_;
  std::optional<News> newest_;
  Bell posted_;
  Bell stop_;
  std::jthread thread_;  // Last, so that it ends first.
};

// Undoes on all Nodes what this Helm release's agents wrote. Gives the exit status. Throws Error.
int clean_up_nodes(const AgentOptions& options, const std::string& release);

}  // namespace gpuinv::kubernetes
