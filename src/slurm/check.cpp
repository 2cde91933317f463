#include "slurm/check.h"

#include "base/find.h"
#include "base/text.h"
#include "health/offer.h"
#include "inventory/queries.h"
#include "render/slurm/files.h"
#include "slurm/subject.h"

namespace gpuinv::slurm {
namespace {

OptionalText why_gpus_unknown(const Inventory& inventory) {
  if (auto cause = why_blind(inventory)) return cause;
  if (auto cause = why_instances_are_unnamed(inventory)) return cause;
  for (const Device& device : inventory.devices) {
    if (device.state == State::unknown && !why_passed_over(inventory, device)) {
      return place_of(device) + ": " + why_not_offered(inventory, device).value_or("");
    }
  }
  return std::nullopt;
}

// The share of RealMemory that a node must have.
double memory_share(const SlurmConf& conf, const NodeRecord& record) {
  constexpr std::string_view kOption = "node_reg_mem_percent=";
  for (const std::string& option : split(to_lower(conf.value_of("SlurmctldParameters")), ",")) {
    if (option.starts_with(kOption)) return std::strtod(&option[kOption.size()], nullptr) / 100;
  }
  return to_lower(record.value_of("State")).find("cloud") != std::string::npos ? 0.9 : 1;
}

// `source` starts each message, and `at` is where the numbers are written.
void check_host(Subject& node, const NodeRecord& record, const NodeRecord& at,
                std::string_view source) {
  const Node& host = node.inventory.node;
  if (node.site.conf.has_option("SlurmdParameters", "config_overrides") ||
      to_lower(at.value_of("Parameters")).find("config_overrides") != std::string::npos) {
    return;
  }
  // slurmd's own figure passes through a float, and may be 1 more.
  const Bytes memory = host.memory_bytes.value_or(0);
  const Bytes reported_mib = memory / kMiB + (memory > 64 * kGiB ? 1 : 0);
  if (host.memory_bytes &&
      static_cast<double>(record.real_memory_mib) * memory_share(node.site.conf, record) >
          static_cast<double>(reported_mib)) {
    node.report(kTooLittleMemory, at.place_of("RealMemory"),
                fmt::format("{} RealMemory={} and the node has {} MiB, so it is drained", source,
                            record.real_memory_mib, *host.memory_bytes / kMiB),
                fmt::format("mend the node, or write RealMemory={}",
                            real_memory_mib(node.inventory, node.settings)));
  }
  const std::int64_t threads = record.sockets * record.cores_per_socket * record.threads_per_core;
  if (host.cpu.threads && threads > *host.cpu.threads) {
    const std::string keys = slurm_cpu_keys(host.cpu);
    node.report(kTooFewCpus, at.place_of("CPUs"),
                fmt::format("{} {} and the node has {}, so it is drained", source,
                            count_of(threads, "hardware thread"), *host.cpu.threads),
                "mend the node, or write " + (keys.empty() ? "what slurmd -C prints" : keys));
  }
}

void report_not_listed(Subject& node) {
  std::string fix;
  try {
    fix = "add " + slurm_node_line(describe_slurm_node(node.inventory, node.settings)).text;
  } catch (const Error&) {
    fix = "add a line for it";
  }
  // A login node, say, runs no slurmd.
  ProblemKind kind = kNotListed;
  if (node.gpus.empty()) kind.severity = Severity::warning;
  node.report(kind, node.site.conf.end,
              "no NodeName or NodeHostname is this node's, so slurmd does not start on it",
              std::string(trim(fix)));
}

// False if Slurm has no GPUs at all.
bool check_gres_types(Subject& node) {
  const Key* key = find_key(node.site.conf.settings, "GresTypes");
  std::vector<std::string> types = split(key != nullptr ? key->value : "", ",");
  const bool has_gpus = contains(types, "gpu");
  std::vector<std::string> lacking;
  const auto need = [&](const std::string& name) {
    if (!contains(types, name) && !contains(lacking, name)) lacking.push_back(name);
  };
  const auto is_for_jobs = [&](auto& gpu) { return is_offered(node.inventory, *gpu.device); };
  if (std::ranges::any_of(node.gpus, is_for_jobs)) need("gpu");
  if (node.record != nullptr) {
    for (const Gres& gres : node.record->gres) {
      if (contains(std::array{"gpu", "shard", "mps"}, gres.name)) need(gres.name);
    }
  }
  if (lacking.empty()) return has_gpus;
  types.insert(types.end(), lacking.begin(), lacking.end());
  node.report(kUnused,
              key != nullptr           ? key->place
              : node.record != nullptr ? node.record->place_of("Gres")
                                       : node.site.conf.end,
              fmt::format("GresTypes lacks {}, so no job can ask for that", join(lacking, " and ")),
              one_line("write GresTypes=" + join(types, ",")));
  return has_gpus;
}

std::vector<TypeUse> types_in(const Subject& node, const Entries& list) {
  std::vector<TypeUse> uses;
  if (node.record != nullptr && node.record->gpus().size() == 1 &&
      node.record->gpus().front().type.empty()) {
    return uses;  // slurmd drops the Types.
  }
  for (const Entry& entry : list) {
    if (entry.gpu == nullptr || entry.type.empty() || !entry.gpu->device->name) continue;
    const SlurmType& ours = entry.gpu->type;
    uses.push_back(
        {entry.type, ours.model,
         entry.line != nullptr ? entry.line->front().place : node.record->place_of("Gres"),
         ours.name == entry.type && (ours.from_settings || node.site.gres_is_generated)});
  }
  return uses;
}

// In a form that is the same in the file and from the controller, which reorders the Types.
std::string gpu_text(const NodeRecord& record, bool typed) {
  if (!typed) return fmt::format("gpu:{}", record.gpu_count());
  std::vector<std::string> entries;
  for (const Gres& gres : record.gpus())
    entries.push_back(fmt::format("gpu:{}:{}", gres.type, gres.count));
  std::ranges::sort(entries);
  return one_line(join(entries, ","));
}

void compare_with_files(Subject& node, const NodeRecord& running, const NodeRecord& written,
                        bool has_gpus) {
  const auto compare = [&](std::string_view key, const auto& there, const auto& here) {
    if (there == here) return;
    node.report(kStaleController, written.place_of(key),
                fmt::format("the controller has {0}={1} where the file has {0}={2}, and schedules "
                            "by its own",
                            key, there, here),
                "restart slurmctld and slurmd, or change the file");
  };
  const auto is_typed = [](const NodeRecord& record) {
    const auto gpus = record.gpus();
    return !gpus.empty() && find_by(gpus, &Gres::type, "") == nullptr;
  };
  const bool typed = is_typed(running) && is_typed(written);
  if (has_gpus) compare("Gres", gpu_text(running, typed), gpu_text(written, typed));
  compare("RealMemory", running.real_memory_mib, written.real_memory_mib);
  compare("CPUs", running.cpus, written.cpus);
}

// `gpus` is what the node has, where that is known.
void check_controller(Subject& node, const std::vector<NodeState>& controller,
                      std::optional<std::int64_t> gpus) {
  const NodeState* found = find_by(controller, &NodeState::name, node.name);
  if (found == nullptr) {
    return node.report(
        kNotListed, node.record != nullptr ? node.record->place : Place{"controller"},
        "the controller does not know the node, so it gets no jobs", "restart slurmctld");
  }
  const NodeRecord& running = found->record;
  const NodeRecord& at = node.record != nullptr ? *node.record : running;
  Problems of_files = std::exchange(node.problems, {});
  check_host(node, running, at, "the controller has");
  if (gpus && *gpus < running.gpu_count()) {
    node.report(kTooFewGpus, at.place_of("Gres"),
                fmt::format("the controller expects {} and the node has {}, so jobs get a GPU "
                            "that is not there",
                            count_of(running.gpu_count(), "GPU"), *gpus),
                "mend the node, or lower its Gres= and restart slurmctld");
  }
  std::erase_if(node.problems, [&](const Problem& problem) {
    return std::ranges::any_of(of_files,
                               [&](auto& old) { return old.kind.code == problem.kind.code; });
  });
  node.problems.insert(node.problems.end(), of_files.begin(), of_files.end());
  if (node.record != nullptr) {
    compare_with_files(node, running, at,
                       contains(split(node.site.conf.value_of("GresTypes"), ","), "gpu"));
  }
  if (node.problems.empty() && found->is("INVALID_REG")) {
    node.report(kRefused, at.place, "the controller has refused what slurmd last told it",
                "see the Reason in scontrol show node, and restart slurmd");
  }
}

}  // namespace

std::string slurm_name_of(const Inventory& inventory, const Question& question) {
  if (question.name) return *question.name;
  const std::string& hostname = inventory.node.hostname;
  const auto names = question.site.conf.names_of_host(hostname);
  return names.empty() ? hostname.substr(0, hostname.find('.')) : names.front();
}

NodeResult check_node(const Inventory& inventory, const Question& question) {
  const SlurmConf& conf = question.site.conf;
  Subject node{inventory, question.site, question.settings, question.root,
               slurm_name_of(inventory, question)};
  NodeResult result{.name = node.name, .why_unknown = why_gpus_unknown(inventory)};
  node.gpus = slurm_gpus_at_hand(inventory, question.settings);
  node.shares_its_host = conf.names_of_host(inventory.node.hostname).size() > 1;
  const bool has_files = !conf.end.file.empty();
  if (const auto found = conf.nodes.find(node.name); found != conf.nodes.end()) {
    node.record = found->second.get();
    result.record = *node.record;
    check_host(node, *node.record, *node.record, "the line has");
  } else if (has_files && conf.value_of("MaxNodeCount").empty()) {  // Else it may be dynamic.
    report_not_listed(node);
    result.problems = std::move(node.problems);
    return result;
  }

  GresConf gres;
  if (has_files && !result.why_unknown && check_gres_types(node)) {
    gres = read_own_gres(node);
    if (gres.autodetect == "nrt") {
      result.why_unknown = "gpuinv cannot tell what AutoDetect=nrt finds";
    } else if (const auto list = check_counts(node, gres)) {
      check_placement(node, gres, *list);
      result.types = types_in(node, *list);
    }
  }
  if (question.controller != nullptr) {
    check_controller(node, *question.controller,
                     result.why_unknown ? std::nullopt : std::optional(gpus_at_hand(node, gres)));
  }
  result.problems = std::move(node.problems);
  return result;
}

}  // namespace gpuinv::slurm
