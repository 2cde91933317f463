#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "collector/history/pulse.h"
#include "collector/store/database.h"

namespace gpuinv::collector {

// Pulses that have been answered, and wait for a commit that they can share. Thread-safe.
class UnsavedPulses {
 public:
  void add(Pulse pulse);
  bool empty() const;

  // What has moved since the node's base, unless the database knows that.
  OptionalText values_of(NodeId node, const Base& base) const;

  // At the start of each transaction, and after its commit.
  void save(Database& database);
  void forget_saved();

 private:
  mutable std::mutex mutex_;
  std::unordered_map<NodeId, std::shared_ptr<const Pulse>> pulses_;
  std::vector<std::shared_ptr<const Pulse>> being_saved_;
};

}  // namespace gpuinv::collector
