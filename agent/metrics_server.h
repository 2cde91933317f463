#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "agent/waiting.h"

namespace gpuinv {

// Answers /metrics and /healthz on a thread of its own. A request never starts a scan.
class MetricsServer {
 public:
  // "HOST:PORT". Throws Error.
  explicit MetricsServer(const std::string& address);

  void show(std::string metrics);

  // /healthz fails once this time has passed. It speaks of the agent, never of the GPUs.
  void vouch_until(Steady::time_point time) { vouched_until_ = time; }

  struct Page {
    unsigned status;
    std::string text;
  };
  Page page_at(std::string_view method, std::string_view path) const;

 private:
  mutable std::mutex mutex_;
  std::string metrics_;
  std::atomic<Steady::time_point> vouched_until_{Steady::time_point::max()};
  std::shared_ptr<void> daemon_;  // Last, so that its thread ends first.
};

}  // namespace gpuinv
