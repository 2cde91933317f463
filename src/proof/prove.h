#pragma once

#include <functional>

#include "base/files.h"
#include "proof/plan.h"

namespace gpuinv {

struct ProofOptions {
  Duration burn_in{};
  Duration patience{};  // For a child that says nothing.
  Path run_dir;
  int cancel_descriptor = -1;
  std::function<Inventory(Duration timeout)> look;  // At the sensors, counters and log.
  std::function<void(const std::vector<Target>&, Duration elapsed)> show_progress;
};

// Tests all targets at once, each in a child, and returns once their memory is free again.
Proof prove(const Inventory& before, std::vector<Target> targets, const ProofOptions& options);

}  // namespace gpuinv
