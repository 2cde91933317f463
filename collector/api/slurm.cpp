#include "base/text.h"
#include "collector/api/handlers.h"
#include "render/slurm/files.h"

namespace gpuinv::collector {
namespace {

// A node that left Slurm's files for being sick or quiet would take its jobs with it.
Response slurm_file(const Call& call, Rendered (*render)(SlurmFleet)) {
  Parameters parameters(call.request);
  const Filter filter = parameters.filter();
  parameters.finish();
  const Snapshot fleet = call.service.fleet.snapshot();
  std::vector<const SlurmNode*> nodes;
  std::string notes;
  for (const NodeSummary* node : select_nodes(fleet, filter)) {
    if (node->slurm) nodes.push_back(&*node->slurm);
    if (!node->slurm_error) continue;
    // The full stop keeps a backslash from joining the next line to this one.
    notes += fmt::format("# {} is {}: {}.\n", one_line(node->hostname),
                         node->slurm ? "as it was last described" : "left out",
                         one_line(*node->slurm_error));
  }
  return {200, "text/plain; charset=utf-8", render(nodes).text + notes};
}

}  // namespace

Response get_slurm_nodes(const Call& call) { return slurm_file(call, slurm_fleet_node_lines); }
Response get_slurm_gres(const Call& call) { return slurm_file(call, slurm_fleet_gres_conf); }

}  // namespace gpuinv::collector
