#pragma once

#include <chrono>

#include "collector/fleet/fleet.h"

namespace gpuinv::collector {

// The fleet as it was: the present, with those nodes read again that have changed since. It keeps
// its last answer, since a page asks about one time in many ways. Thread-safe.
class PastFleet {
 public:
  // Lends the database for one query, so that others get their turn between.
  using Reader = std::function<void(const std::function<void(Database&)>&)>;

  explicit PastFleet(const Fleet& present) : present_(present) {}

  Snapshot snapshot(Timestamp time, Duration stale_after, const Reader& read);
  void forget_if_idle();

 private:
  void read_again(Snapshot& past, const std::set<NodeId>& nodes, const Reader& read);

  const Fleet& present_;
  std::mutex mutex_;
  Pool<std::vector<Model>> models_;
  std::optional<Snapshot> kept_;
  std::int64_t revision_ = 0;  // Of the nodes, up to which that is right.
  std::chrono::steady_clock::time_point used_;
};

}  // namespace gpuinv::collector
