// The routes that answer with Slurm's files for the fleet.

#include <unordered_map>

#include "base/text.h"
#include "collector/api/filters.h"
#include "render/slurm/files.h"

namespace gpuinv::collector {
namespace {

// The renderer names the command's flags. Here the collector's settings take their place.
std::string with_settings_for_flags(std::string text) {
  for (const auto& [flag, setting] : {std::pair("--skip-failed", "slurm.skip_failed"),
                                      {"pass --static-mig", "set slurm.static_mig"}}) {
    const auto at = text.find(flag);
    if (at != std::string::npos) text.replace(at, std::string_view(flag).size(), setting);
  }
  return text;
}

// The full stop keeps a backslash from joining the next line to this one.
std::string as_comment(std::string_view text) {
  return fmt::format("# {}.\n", with_settings_for_flags(one_line(text)));
}

// Sick and silent nodes stay in the files, since Slurm ends the jobs of a node that it loses.
std::vector<const NodeSummary*> nodes_for_slurm(Call& call, const FleetView& fleet) {
  std::vector<const NodeSummary*> nodes = select_nodes(fleet, read_fleet_filter(call));
  call.parameters.finish();
  // Of nodes that share a short name the first counts, and that should not be a stale one.
  std::ranges::stable_partition(nodes, [&](auto* node) { return !fleet.is_stale(*node); });
  return nodes;
}

Response with_comments(const Rendered& file, std::string notes = {}) {
  for (const std::string& warning : file.warnings) notes += as_comment("Warning: " + warning);
  return {200, "text/plain; charset=utf-8", file.text + notes};
}

Response slurm_file(Call& call, Rendered (*render)(SlurmFleet)) {
  const FleetView fleet = call.service.view();
  const std::vector<const NodeSummary*> selected = nodes_for_slurm(call, fleet);
  std::vector<const SlurmNode*> nodes;
  std::unordered_map<std::string_view, const NodeSummary*> named(selected.size());
  std::string notes;
  for (const NodeSummary* node : selected) {
    if (node->slurm) {
      const auto [first, is_first] = named.emplace(node->slurm->name, node);
      if (!is_first) {
        notes +=
            as_comment(fmt::format("{} is left out: {} is also named {} in Slurm", node->hostname,
                                   first->second->hostname, node->slurm->name));
        continue;
      }
      nodes.push_back(node->slurm.get());
    }
    if (!node->slurm_error) continue;
    notes += as_comment(fmt::format("{} is {}: {}", node->hostname,
                                    node->slurm ? "as it was last described" : "left out",
                                    *node->slurm_error));
  }
  return with_comments(render(nodes), notes);
}

}  // namespace

Response get_slurm_nodes(Call& call) { return slurm_file(call, slurm_fleet_node_lines); }
Response get_slurm_gres(Call& call) { return slurm_file(call, slurm_fleet_gres_conf); }

Response get_slurm_topology(Call& call) {
  const FleetView fleet = call.service.view();
  std::vector<NodeInClique> nodes;
  for (const NodeSummary* node : nodes_for_slurm(call, fleet)) {
    // A block that names a node which nodes.conf lacks would stop slurmctld.
    if (node->slurm) nodes.push_back({node->hostname, node->snapshot->clique});
  }
  try {
    return with_comments(slurm_topology_conf(nodes));
  } catch (const Error& error) {
    throw Refusal(404, "{}", error.what());
  }
}

}  // namespace gpuinv::collector
