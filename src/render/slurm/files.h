#pragma once

// Slurm's configuration files, for one node or for a fleet.

#include <span>

#include "render/formats.h"
#include "render/slurm/node.h"

namespace gpuinv {

// Whether gpuinv wrote this gres.conf, going by its heading.
bool is_generated_gres_conf(std::string_view text);

// Whether an older text of one of these files is gpuinv's own, and so need not be kept.
bool is_generated_like(std::string_view old, std::string_view fresh);

// A gres.conf for this node alone.
Rendered slurm_gres_conf(const SlurmNode& node);

// Its line of slurm.conf.
Rendered slurm_node_line(const SlurmNode& node);

// The value for `slurmd -Z --conf`.
Rendered slurm_dynamic_conf(const SlurmNode& node);

// One gres.conf and one node list for a cluster, with equal nodes folded into host lists. No two
// nodes may share a name.
using SlurmFleet = std::span<const SlurmNode* const>;
Rendered slurm_fleet_gres_conf(SlurmFleet fleet);
Rendered slurm_fleet_node_lines(SlurmFleet fleet);

struct NodeInClique {
  std::string hostname;
  OptionalText clique;  // As `clique_of` gives it. A node without one is in no block.
};

// The topology.conf for TopologyPlugin=topology/block, with a block for each NVLink clique.
// The text does not depend on the order of the nodes, unless two share a name: then the first
// counts. Throws Error where there is no block, since such a file stops slurmctld.
Rendered slurm_topology_conf(std::span<const NodeInClique> nodes);

}  // namespace gpuinv
