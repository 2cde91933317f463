#include <set>

#include "base/find.h"
#include "base/text.h"
#include "cli/command.h"
#include "inventory/queries.h"
#include "render/slurm/files.h"
#include "render/slurm/gpus.h"
#include "slurm/site.h"

namespace gpuinv {
namespace {

struct SlurmFile {
  const char* name;
  const char* summary;
  Rendered (*for_node)(const SlurmNode&);
  Rendered (*for_fleet)(SlurmFleet);
};

constexpr SlurmFile kSlurmFiles[] = {
    {"gres", "Print a gres.conf", slurm_gres_conf, slurm_fleet_gres_conf},
    {"node", "Print the NodeName line of slurm.conf", slurm_node_line, slurm_fleet_node_lines},
    {"dynamic", "Print the value for slurmd -Z --conf", slurm_dynamic_conf, nullptr},
};

struct SlurmFlags {
  SlurmSettings given;
  std::optional<Portion> reserve_memory;
  std::optional<int> shards;
  std::vector<std::string> types;
  std::vector<std::string> features;
  std::vector<std::string> node_keys;
};

void apply_slurm_flags(const SlurmFlags& flags, SlurmSettings& settings) {
  settings.reserve_memory = flags.reserve_memory.value_or(settings.reserve_memory);
  settings.shards = flags.shards.value_or(settings.shards);
  settings.static_mig |= flags.given.static_mig;
  settings.constrained_devices |= flags.given.constrained_devices;
  settings.skip_failed |= flags.given.skip_failed;
  try {
    for (const std::string& pair : flags.types) {
      const auto equals = pair.rfind('=');
      if (equals == pair.npos) throw Error("--gpu-type takes MODEL=TYPE, not '{}'", pair);
      set_slurm_type(settings, pair.substr(0, equals), pair.substr(equals + 1));
    }
    for (const std::string& pair : flags.node_keys) {
      const auto equals = pair.find('=');
      if (equals == pair.npos) throw Error("--node-key takes KEY=VALUE, not '{}'", pair);
      set_slurm_node_key(settings, pair.substr(0, equals), pair.substr(equals + 1));
    }
    for (const std::string& feature : flags.features) add_slurm_feature(settings, feature);
  } catch (const Error& error) {
    throw UsageError("{}", error.what());
  }
}

// A file that lacked a node would take that node out of the cluster, so any error ends the command.
template <class Digest>
auto digest_every_node(Session& session, const Digest& digest) {
  std::vector<std::invoke_result_t<Digest, const Document&>> nodes;
  for (auto& saved : session.map_saved(digest)) {
    if (!saved.result) throw Error("{}", saved.error);
    nodes.push_back(std::move(*saved.result));
  }
  return nodes;
}

struct Described {
  SlurmNode node;
  std::set<std::string> models;
};

std::vector<Described> describe_nodes(Session& session) {
  const auto describe = [&settings = session.config().slurm](const Inventory& inventory) {
    Described described{describe_slurm_node(inventory, settings)};
    for (const SlurmGpu& gpu : slurm_gpus_at_hand(inventory, settings))
      described.models.insert(gpu.type.model);
    return described;
  };
  if (!session.reads_many()) return {describe(session.named_document(need::kHealth).inventory)};
  return digest_every_node(session, [&](const Document& document) {
    try {
      return describe(document.inventory);
    } catch (const Error& error) {
      throw Error("{}: {}", document.inventory.node.hostname, error.what());
    }
  });
}

// Beside it, under a name that no earlier copy has.
void keep_copy_of(const Path& file, std::string_view fresh) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(file, error)) return;
  const std::string old = read_file(file, kMaxJsonBytes);
  if (trim(old).empty() || old == fresh || is_generated_like(old, fresh)) return;
  Path copy = file.string() + ".before-gpuinv";
  for (int number = 2; std::filesystem::exists(copy, error) && text_of_file(copy) != old;
       ++number) {
    copy = fmt::format("{}.before-gpuinv.{}", file.string(), number);
  }
  write_atomically(copy, old, static_cast<mode_t>(std::filesystem::status(file).permissions()));
  complain(
      fmt::format("gpuinv did not write {}, so it is kept as {}", file.string(), copy.string()));
}

int print_slurm_file(Session& session, const Rendered& rendered) {
  if (const auto& output = session.options().output; output && *output != "-")
    keep_copy_of(*output, rendered.text);
  print_rendered(session, rendered);
  return 0;
}

int run_slurm(Session& session, const SlurmFile& file) {
  const bool is_for_fleet = session.reads_many();
  if (is_for_fleet && file.for_fleet == nullptr)
    throw UsageError("slurm {} describes one node", file.name);
  std::vector<Described> nodes = describe_nodes(session);
  std::set<std::string_view> names;
  std::set<std::string> models;
  std::vector<const SlurmNode*> fleet;
  for (auto& [node, its_models] : nodes) {
    if (!names.insert(node.name).second)
      throw Error("{0}: two inventories describe the node {0}; keep one", node.name);
    models.merge(its_models);
    fleet.push_back(&node);
  }
  Rendered rendered = is_for_fleet ? file.for_fleet(fleet) : file.for_node(*fleet.front());
  for (const auto& [model, type] : session.config().slurm.types) {
    if (models.empty() || models.contains(model)) continue;
    rendered.warnings.push_back(
        fmt::format("the Type {} is for \"{}\", which no GPU here is; they are \"{}\"", type, model,
                    join({models.begin(), models.end()}, "\", \"")));
  }
  return print_slurm_file(session, rendered);
}

// Slurm 24.11 counts only the nodes that it knows, and stops at a block below the base size. A
// slurm.conf that has none of the nodes is another cluster's.
std::vector<std::string> keep_known_nodes(const Path& sysroot,
                                          std::vector<NodeInClique>& nodes) try {
  const Path file = slurm::find_slurm_conf(sysroot);
  const slurm::Site site = slurm::read_site(file);
  std::vector<NodeInClique> known;
  std::vector<std::string> warnings;
  for (const auto& [hostname, clique] : nodes) {
    if (const auto names = site.conf.names_of_host(hostname); !names.empty()) {
      known.push_back({names.front(), clique});
    } else if (clique) {
      warnings.push_back(
          fmt::format("{}: not in {}, so in no block", one_line(hostname), file.string()));
    }
  }
  if (known.empty()) return {};
  nodes = std::move(known);
  return warnings;
} catch (const Error&) {  // The file may be written on a machine that has no Slurm.
  return {};
}

Rendered render_slurm_topology(Session& session) {
  if (session.options().from.empty())
    throw UsageError("slurm topology needs the inventories of all nodes: pass --from DIR");
  auto nodes = digest_every_node(session, [](const Document& document) {
    return NodeInClique{document.inventory.node.hostname, clique_of(document.inventory)};
  });
  const auto unknown = keep_known_nodes(session.options().sysroot, nodes);
  Rendered file = slurm_topology_conf(nodes);
  file.warnings.insert(file.warnings.end(), unknown.begin(), unknown.end());
  return file;
}

}  // namespace

Action declare_slurm(CLI::App& command) {
  const auto flags = std::make_shared<SlurmFlags>();
  const Action check = declare_slurm_check(*command.add_subcommand(
      "check", "Where the site's own files disagree with the hardware; exits as gpuinv check"));
  for (const SlurmFile& file : kSlurmFiles) {
    command.add_subcommand(file.name, file.summary)
        ->footer("The flags of `gpuinv slurm --help` and `gpuinv --help` work here too.");
  }
  command.add_subcommand("topology", "Print a topology.conf, with a block for each NVLink clique");
  std::map<std::string, Action> hooks = declare_slurm_hooks(command);
  hooks["test"] = declare_slurm_test(*command.add_subcommand(
      "test", "Test the GPUs of these nodes in jobs, then run gpuinv accept"));
  command.require_subcommand(0, 1);
  add_value(command, "--reserve-memory", "SIZE", flags->reserve_memory, parse_memory_reserve,
            "Keep this much out of RealMemory, such as 8GiB or 5% (2%)");
  add_value(command, "--feature", "NAME", flags->features,
            "Add a feature; {LABEL} in it stands for the node's label")
      ->delimiter(',');
  add_value(command, "--node-key", "KEY=VALUE", flags->node_keys,
            "Add a key to the node's line, such as Weight=10");
  add_value(command, "--gpu-type", "MODEL=TYPE", flags->types,
            "Give the GPUs of this name this Type");
  command.add_option("--shards", flags->shards, "Let this many jobs share each GPU")
      ->check(CLI::Range(0, kMaxShardsPerGpu));
  command.add_flag("--static-mig", flags->given.static_mig,
                   "A line for each MIG instance, rather than AutoDetect=nvml");
  command.add_flag("--constrained-devices", flags->given.constrained_devices,
                   "The cluster has ConstrainDevices=yes, so the order of GPUs does not matter");
  command.add_flag("--skip-failed", flags->given.skip_failed,
                   "Leave out GPUs that have failed or are unknown, rather than stop");
  return [flags, check, hooks, &command](Session& session) {
    if (command.get_subcommands().empty())
      throw UsageError(
          "slurm needs one of check, gres, node, dynamic, topology, test, health, prolog and "
          "epilog");
    const std::string name = command.get_subcommands().front()->get_name();
    if (hooks.contains(name)) return hooks.at(name)(session);
    if (name == "topology") return print_slurm_file(session, render_slurm_topology(session));
    apply_slurm_flags(*flags, session.config().slurm);
    if (name == "check") return check(session);
    return run_slurm(session, *find_by(kSlurmFiles, &SlurmFile::name, name));
  };
}

}  // namespace gpuinv
