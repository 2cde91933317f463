#pragma once

#include <chrono>

#include "collector/fleet/fleet.h"

namespace gpuinv::collector {

// The fleet as it was: the present, with those nodes read again that have changed since. It keeps
// its last answer, since a page asks about one time in many ways. Thread-safe.
class PastFleet {
 public:
  // With a connection of its own, since it can take long.
  PastFleet(const Fleet& present, std::unique_ptr<Database> database)
      : present_(present), database_(std::move(database)) {}

  Snapshot snapshot(Timestamp time, Duration stale_after);
  void forget_if_idle();

 private:
  void read_again(Snapshot& past, const std::set<NodeId>& nodes);

  const Fleet& present_;
  std::mutex mutex_;  // Guards the rest.
  std::unique_ptr<Database> database_;
  Pool<std::vector<Model>> models_;
  std::optional<Snapshot> kept_;
  std::int64_t revision_ = 0;  // Of the nodes, up to which that is right.
  std::chrono::steady_clock::time_point used_;
};

}  // namespace gpuinv::collector
