#pragma once

// A fault must not wait for the next scan, which may be minutes away.

#include <set>

#include "agent/waiting.h"
#include "config/config.h"
#include "sources/kernel_log/kmsg.h"

namespace gpuinv {

// Tells the agent, between scans, that a GPU's driver has logged something new, or that root has
// cleared or tested a GPU. It sets no timer while the log is silent.
class FaultWatch {
 public:
  struct News {
    bool in_log = false;
    bool from_root = false;
  };

  // Watches from now on. Call it before each scan, which reads all that came earlier. What cannot
  // be opened is not watched; the scan says why.
  void start(const Path& sysroot, const AgentSettings& settings);

  // The caller waits until a descriptor is readable, or until rest_ends(): after activity the log
  // is left alone for a moment. Unused descriptors are -1.
  int log_descriptor() const;
  int files_descriptor() const;
  Steady::time_point rest_ends() const { return rest_ends_; }

  News take();

 private:
  bool is_resting() const { return rest_ends_ != Steady::time_point::max(); }
  bool has_news_in_log();

  std::optional<Kmsg> log_;
  Descriptor files_;
  std::set<std::size_t> heard_;
  Steady::time_point rest_ends_ = Steady::time_point::max();
};

}  // namespace gpuinv
