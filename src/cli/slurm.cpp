#include "base/text.h"
#include "cli/command.h"
#include "cli/global_flags.h"
#include "cli/rendered.h"
#include "health/offer.h"
#include "render/slurm/files.h"

namespace gpuinv {
namespace {

struct SlurmFile {
  const char* name;
  const char* summary;
  Rendered (*for_node)(const SlurmNode&);
  Rendered (*for_fleet)(SlurmFleet);
};

constexpr SlurmFile kSlurmFiles[] = {
    {"gres", "gres.conf", slurm_gres_conf, slurm_fleet_gres_conf},
    {"node", "The NodeName line of slurm.conf", slurm_node_line, slurm_fleet_node_lines},
    {"dynamic", "The value for slurmd -Z --conf", slurm_dynamic_conf, nullptr},
};

struct SlurmFlags {
  SlurmSettings given;
  std::optional<int> shards;
  std::vector<std::string> types;
};

SlurmSettings settings_with(SlurmSettings settings, const SlurmFlags& flags) {
  if (flags.given.reserve_memory) settings.reserve_memory = flags.given.reserve_memory;
  settings.shards = flags.shards.value_or(settings.shards);
  settings.static_mig |= flags.given.static_mig;
  settings.constrained_devices |= flags.given.constrained_devices;
  settings.skip_failed |= flags.given.skip_failed;
  for (const std::string& pair : flags.types) {
    const auto equals = pair.rfind('=');
    if (equals == pair.npos) throw UsageError("--gpu-type takes MODEL=TYPE, not '{}'", pair);
    const std::string type = pair.substr(equals + 1);
    if (const OptionalText cause = why_not_a_slurm_type(type))
      throw UsageError("--gpu-type: {}", *cause);
    settings.types[pair.substr(0, equals)] = type;
  }
  return settings;
}

Rendered render_slurm_fleet(Session& session, const SlurmFile& file,
                            const SlurmSettings& settings) {
  if (file.for_fleet == nullptr) throw UsageError("slurm {} describes one node", file.name);
  std::map<std::string, SlurmNode> nodes;
  session.for_each_document(need::kOffer, [&](const Document& document) {
    try {
      SlurmNode node = describe_slurm_node(document.inventory, settings);
      const std::string name = node.name;
      if (!nodes.emplace(name, std::move(node)).second) {
        throw Error("two inventories describe the node {}; keep one", name);
      }
    } catch (const Error& error) {
      throw Error("{}: {}", document.inventory.node.hostname, error.what());
    }
  });
  std::vector<const SlurmNode*> fleet;
  fleet.reserve(nodes.size());
  for (const auto& [name, node] : nodes) fleet.push_back(&node);
  return file.for_fleet(fleet);
}

// The compute APIs are slow to start, and most GPUs are described without them.
Document document_for_slurm(Session& session) {
  Document document = session.document(need::kOffer);
  if (!session.is_live() || !depends_on_opencl(document.inventory)) return document;
  return session.document(need::kOffer | need::kOpenCl);
}

int run_slurm(Session& session, const SlurmFile& file, const SlurmFlags& flags) {
  const SlurmSettings settings = settings_with(session.config().slurm, flags);
  const auto& from = session.options().from;
  std::error_code ignored;
  if (from.size() > 1 || (!from.empty() && std::filesystem::is_directory(from.front(), ignored))) {
    print_rendered(session, render_slurm_fleet(session, file, settings));
  } else {
    const Document document = document_for_slurm(session);
    print_rendered(session, file.for_node(describe_slurm_node(document.inventory, settings)));
  }
  return 0;
}

}  // namespace

Action declare_slurm(CLI::App& command) {
  const auto flags = std::make_shared<SlurmFlags>();
  for (const SlurmFile& file : kSlurmFiles) {
    command.add_subcommand(file.name, file.summary)
        ->footer("The flags of `gpuinv slurm --help` and `gpuinv --help` work here too.");
  }
  command.require_subcommand(0, 1);
  add_parsed_option(command, "--reserve-memory", flags->given.reserve_memory, parse_size,
                    "Keep this much out of RealMemory (2 % of the node's)")
      ->type_name("SIZE");
  command.add_option("--gpu-type", flags->types, "Give the GPUs of this name this Type")
      ->type_name("MODEL=TYPE")
      ->allow_extra_args(false);
  command.add_option("--shards", flags->shards, "Let this many jobs share each GPU")
      ->check(CLI::Range(0, kMaxShardsPerGpu));
  command.add_flag("--static-mig", flags->given.static_mig,
                   "A line for each MIG instance, rather than AutoDetect=nvml");
  command.add_flag("--constrained-devices", flags->given.constrained_devices,
                   "The cluster has ConstrainDevices=yes, so the order of GPUs does not matter");
  command.add_flag("--skip-failed", flags->given.skip_failed,
                   "Leave out GPUs that have failed or are unknown, rather than stop");
  return [flags, &command](Session& session) {
    for (const SlurmFile& file : kSlurmFiles) {
      if (command.got_subcommand(file.name)) return run_slurm(session, file, *flags);
    }
    throw UsageError("slurm needs one of gres, node and dynamic");
  };
}

}  // namespace gpuinv
