#pragma once

// Lets only so many nodes into a state, even when all of them ask in the same second.
//
// Slurm has no lock, and no update that depends on what was there. So a node first adds a request
// to its Comment, which takes nothing out of service, and then takes a census of all nodes.

#include "base/units.h"
#include "health/brake.h"
#include "slurm/cluster.h"

namespace gpuinv::slurm {

struct Quota {
  std::string_view name;  // One word, which tells its requests from those for another quota.
  Portion limit;
  int least = 0;
  bool (*counts)(const Drain&);
};

Census take_census(const Quota& quota, const std::vector<NodeState>& nodes,
                   const std::string& own_name, Time now);

// Gives the node this drain if the quota has room, and gives the census that decided. Throws Error,
// also if someone else changes the node's reason meanwhile.
Census drain_within(const Quota& quota, const Cluster& cluster, const NodeState& own,
                    const Drain& drain);

// Takes away a request that a crash has left in the node's Comment, if there is one.
void withdraw_request(const Cluster& cluster, const NodeState& own);

}  // namespace gpuinv::slurm
