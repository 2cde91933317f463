#pragma once

// What the health check and the repair both need around a change to their node.

#include "base/descriptor.h"
#include "slurm/drain.h"
#include "sources/node_memory/files.h"

namespace gpuinv::slurm {

// Keeps this node's other gpuinv commands from the same work for as long as it lives. Where the
// file cannot be made there is no lock, since a drain matters more.
class NodeLock {
 public:
  NodeLock(const Path& run_dir, const std::string& node_name, std::string_view work);

  void take() const;
  bool try_to_take() const;

 private:
  Descriptor file_;
};

// The lock for reading the node's reason and then changing it.
inline constexpr std::string_view kReasonLock = "reason";

// The inventory's `service`, from what the controller says. The last note knows when a state began,
// which Slurm forgets with each new reason.
ServiceStatus service_of(const NodeState& node, const std::optional<ServiceNote>& note, Time now);

}  // namespace gpuinv::slurm
