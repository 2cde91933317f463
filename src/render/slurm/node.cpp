#include "render/slurm/node.h"

#include <set>

#include "base/cpu_list.h"
#include "base/error.h"
#include "base/find.h"
#include "base/text.h"
#include "health/offer.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"
#include "render/slurm/gpus.h"
#include "render/slurm/types.h"

namespace gpuinv {
namespace {

using SlurmGpuList = std::vector<SlurmGpu>;

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (!item.empty() && !contains(list, item)) list.push_back(item);
}

void describe_host(const Inventory& inventory, const SlurmSettings& settings, SlurmNode& node) {
  const Node& host = inventory.node;
  const Cpu& cpu = host.cpu;
  node.cpus = slurm_cpu_keys(cpu);
  if (!is_regular(cpu)) {
    node.warnings.emplace_back("its cores are unknown or not all alike: compare with slurmd -C");
  }
  if (cpu.efficiency_cores > 0 && cpu.efficiency_cores < cpu.threads) {
    node.warnings.push_back(
        fmt::format("slurmd leaves out its {} efficiency cores, and drains the node, unless "
                    "slurm.conf has SlurmdParameters=allow_ecores",
                    *cpu.efficiency_cores));
  }
  if (!host.memory_bytes) return;
  node.real_memory_mib = real_memory_mib(inventory, settings);
  if (node.real_memory_mib < 1) {
    throw Error("a reserve of {} leaves nothing of the node's {} of memory",
                format_size(settings.reserve_memory.of(*host.memory_bytes)),
                format_size(*host.memory_bytes));
  }
}

std::string features_of(const SlurmGpuList& gpus) {
  std::vector<std::string> features;
  const auto add = [&](const std::string& text) {
    std::string feature = slurm_word(text);
    std::ranges::replace(feature, '+', '.');
    add_once(features, feature);
  };
  for (const SlurmGpu& gpu : gpus) {
    const Device& device = *gpu.device;
    add(slurm_type(model_of(device)));
    if (gpu.type.from_settings) add(gpu.type.name);
    add(device.vendor.value_or(""));
    add(device.architecture.value_or(""));
    if (OptionalText capability = compute_capability(device)) {
      std::erase(*capability, '.');
      add("sm_" + *capability);
    }
    const auto memory =
        gpu.partition != nullptr ? gpu.partition->memory_bytes : device.memory_bytes;
    if (memory > 0 && device.memory_shared_with_host != true) {
      add(fmt::format("vram_{}gb", (*memory - 1) / kGiB + 1));
    }
    if (has_mig_enabled(device)) add("mig");
  }
  return join(features, ",");
}

// Slurm wants the same flags on every line of a node.
std::vector<std::string> flags_of(const SlurmGpuList& gpus) {
  std::vector<std::string> flags;
  for (const SlurmGpu& gpu : gpus) {
    add_once(flags, std::string(vendor_of(*gpu.device).slurm_flag));
  }
  return flags;
}

std::vector<std::string> static_lines(const Inventory& inventory, const SlurmGpuList& gpus,
                                      bool typed) {
  std::vector<OptionalText> cores;
  for (const SlurmGpu& gpu : gpus) cores.push_back(slurm_cores(inventory.node.cpu, *gpu.device));
  const bool with_cores = !contains(cores, std::nullopt);  // Slurm wants it on all lines or none.
  const bool with_links = std::ranges::none_of(gpus, [&](const SlurmGpu& gpu) {
    return gpu.partition != nullptr || are_links_unseen(inventory, *gpu.device);
  });
  const std::string flags = join(flags_of(gpus), ",");

  std::vector<std::string> lines;
  std::set<std::vector<std::string>> files;
  for (const SlurmGpu& gpu : gpus) {
    if (!files.insert(gpu.files).second) throw Error("two GPUs claim {}", gpu.files.back());
    std::string line = typed ? "Name=gpu Type=" + gpu.type.name : "Name=gpu";
    line += (gpu.files.size() > 1 ? " MultipleFiles=" : " File=") + join(gpu.files, ",");
    if (with_cores) line += " Cores=" + *cores[lines.size()];
    if (with_links) line += " Links=" + slurm_links(gpu, gpus);
    lines.push_back(line + " Flags=" + flags);
  }
  return lines;
}

// slurmd regroups its lines in the order of Gres=, which moves GPUs whose Types alternate. False if
// the Types have to go so that every GPU keeps its position.
bool group_by_type(SlurmGpuList& gpus, bool positions_matter) {
  std::map<std::string, std::size_t> rank;
  for (const SlurmGpu& gpu : gpus) rank.emplace(gpu.type.name, rank.size());
  const auto rank_of = [&](const SlurmGpu& gpu) { return rank.at(gpu.type.name); };
  if (positions_matter) return std::ranges::is_sorted(gpus, {}, rank_of);
  std::ranges::stable_sort(gpus, {}, rank_of);
  return true;
}

// The GPUs are grouped by Type.
std::string typed_gres(const SlurmGpuList& gpus) {
  std::vector<std::string> entries;
  for (auto first = gpus.begin(), end = first; first != gpus.end(); first = end) {
    while (end != gpus.end() && end->type.name == first->type.name) ++end;
    entries.push_back(fmt::format("gpu:{}:{}", first->type.name, end - first));
  }
  return join(entries, ",");
}

bool is_detected_as(const SlurmGpu& gpu, const SlurmType& type) {
  return detected_name(gpu).find(to_lower(type.name)) != std::string::npos;
}

void require_detectable_types(const SlurmGpuList& gpus) {
  for (const SlurmGpu& gpu : gpus) {
    if (is_detected_as(gpu, gpu.type)) continue;
    throw Error(
        "MIG needs AutoDetect, which takes only a part of '{}' as the Type, not '{}'; "
        "change slurm.types or pass --static-mig",
        one_line(detected_name(gpu)), gpu.type.name);
  }
}

// AutoDetect fills each Type's count from all that NVML lists, and knows nothing of what we leave
// out.
void require_none_left_out(const Inventory& inventory, const SlurmGpuList& gpus) {
  SlurmGpuList detected = slurm_gpus_at_hand(inventory, {});
  for (const Device& device : inventory.devices) {
    // It takes a GPU in MIG mode that has no instance for a whole one.
    if (units_of(device).empty()) detected.push_back({&device});
  }
  for (const SlurmGpu& other : detected) {
    if (find_by(gpus, &SlurmGpu::device, other.device) != nullptr) continue;
    for (const SlurmGpu& gpu : gpus) {
      if (!is_detected_as(other, gpu.type)) continue;
      throw Error(
          "MIG needs AutoDetect, which would give jobs {} although it is left out; pass "
          "--static-mig",
          one_line(place_of(*other.device)));
    }
  }
}

// Whether the device is near only some of a socket's cores, as with NPS4 or sub-NUMA clustering.
bool is_near_part_of_socket(const Cpu& cpu, const Device& device) {
  if (!device.pci || !device.pci->local_cpus) return false;
  const std::set<int> local = parse_cpu_list(*device.pci->local_cpus);
  return std::ranges::any_of(cpu.packages, [&](const CpuPackage& package) {
    const std::set<int> cpus = parse_cpu_list(package.cpus);
    return local.size() < cpus.size() && std::ranges::includes(cpus, local);
  });
}

void warn_of_models(const SlurmGpuList& gpus, bool positions_matter, SlurmNode& node) {
  std::set<std::string> cuda_models;
  for (const SlurmGpu& gpu : gpus) {
    if (gpu.device->nvidia) cuda_models.insert(model_of(*gpu.device));
    if (gpu.type.from_settings) continue;
    if (wakes_for_jobs(*gpu.device) && !is_named_by_driver(*gpu.device)) {
      add_once(node.warnings,
               "a sleeping GPU may be named otherwise once it is awake; `wake: true` or "
               "slurm.types gives it a lasting Type");
    }
    if (gpu.device->name) continue;
    add_once(node.warnings,
             fmt::format("no source names the model \"{}\"; slurm.types gives it a lasting Type",
                         gpu.type.model));
  }
  if (positions_matter && cuda_models.size() > 1) {
    node.warnings.emplace_back(
        "CUDA puts the fastest model first, so jobs need CUDA_DEVICE_ORDER=PCI_BUS_ID, or "
        "ConstrainDevices=yes (then set slurm.constrained_devices)");
  }
}

void describe_gpus(const Inventory& inventory, SlurmGpuList gpus, const SlurmSettings& settings,
                   SlurmNode& node) {
  const Cpu& cpu = inventory.node.cpu;
  const bool has_mig =
      std::ranges::any_of(gpus, [](auto& gpu) { return has_mig_enabled(*gpu.device); });
  const bool has_one_vendor = flags_of(gpus).size() == 1;
  node.features = features_of(gpus);
  // Only AutoDetect tells a job its MIG instance by UUID.
  node.autodetect = has_mig && has_one_vendor && !settings.static_mig;
  if (!settings.constrained_devices && !node.autodetect && (has_mig || !has_one_vendor)) {
    node.warnings.push_back(
        fmt::format("with {}, jobs get the right GPU only under ConstrainDevices=yes (then set "
                    "slurm.constrained_devices)",
                    has_mig ? "static MIG lines" : "GPUs of several vendors"));
  }
  if (!settings.constrained_devices && contains(flags_of(gpus), "no_gpu_env")) {
    node.warnings.emplace_back(
        "Slurm sets no variable for these accelerators, so jobs keep to their own only under "
        "ConstrainDevices=yes (then set slurm.constrained_devices)");
  }

  const bool positions_matter = !settings.constrained_devices && !has_mig && has_one_vendor;
  warn_of_models(gpus, positions_matter, node);
  const bool typed = group_by_type(gpus, positions_matter);
  if (typed) {
    for (const SlurmGpu& gpu : gpus) {
      if (!find_by(node.types, &SlurmType::model, gpu.type.model)) node.types.push_back(gpu.type);
    }
  } else {
    node.warnings.emplace_back(
        "its GPU models alternate, and with Types Slurm would hand jobs the wrong GPU, so the "
        "Types are left out; under ConstrainDevices=yes, slurm.constrained_devices keeps them");
  }
  node.gres = typed ? typed_gres(gpus) : fmt::format("gpu:{}", gpus.size());
  if (node.autodetect) {
    require_detectable_types(gpus);
    if (std::ranges::any_of(gpus,
                            [&](auto& gpu) { return is_near_part_of_socket(cpu, *gpu.device); })) {
      node.warnings.emplace_back(
          "its GPUs are near only a part of a socket, for which Slurm 24.05.5 and later refuse "
          "AutoDetect; set slurm.static_mig");
    }
  } else {
    node.gres_lines = static_lines(inventory, gpus, typed);
  }
  if (settings.shards > 0) {
    const std::size_t shards = gpus.size() * settings.shards;
    node.gres += fmt::format(",shard:{}", shards);
    node.gres_lines.push_back(fmt::format("Name=shard Count={}", shards));
  }
}

void add_site_settings(const Labels& labels, const SlurmSettings& settings, SlurmNode& node) {
  std::vector<std::string> features = split(node.features, ",");
  for (const std::string& feature : settings.features) {
    add_once(features, with_labels(feature, labels).value_or(""));
  }
  node.features = join(features, ",");
  std::vector<std::string> keys;
  for (const auto& [key, text] : settings.node_keys) {
    const OptionalText value = with_labels(text, labels);
    if (!value) continue;
    if (find_slurm_node_key(key)->is_number && !parse_number<std::uint32_t>(*value)) {
      throw Error("its labels make {}={}, which is no whole number", key, *value);
    }
    keys.push_back(key + "=" + *value);
  }
  node.further_keys = join(keys, " ");
}

}  // namespace

std::string slurm_node_name(const std::string& hostname) {
  std::string name = hostname.substr(0, hostname.find('.'));
  if (!is_made_of(name, "_-") || to_lower(name) == "default" || to_lower(name) == "all") {
    throw Error("'{}' cannot be a NodeName; set node_name", one_line(hostname));
  }
  return name;
}

std::string slurm_cpu_keys(const Cpu& cpu) {
  if (!(cpu.sockets > 0 && cpu.cores_per_socket > 0 && cpu.threads_per_core > 0)) return "";
  return fmt::format("CPUs={:.0f} Boards=1 SocketsPerBoard={} CoresPerSocket={} ThreadsPerCore={}",
                     1.0 * *cpu.sockets * *cpu.cores_per_socket * *cpu.threads_per_core,
                     *cpu.sockets, *cpu.cores_per_socket, *cpu.threads_per_core);
}

// MemTotal shrinks a little with a new kernel or BIOS, and any shortfall drains the node.
std::int64_t real_memory_mib(const Inventory& inventory, const SlurmSettings& settings) {
  const Bytes memory =
      inventory.node.memory_bytes.value_or(0) - gpu_memory_in_numa_nodes(inventory);
  return (memory - settings.reserve_memory.of(memory)) / kMiB;
}

SlurmNode describe_slurm_node(const Inventory& inventory, const SlurmSettings& settings) {
  constexpr std::size_t kMostGpus = 1024;  // Links= grows with the square.
  for (const OptionalText& cause :
       {why_broken(inventory, kHostProbe), why_list_is_partial(inventory)}) {
    if (cause) throw Error("the node could not be read: {}", one_line(*cause));
  }
  SlurmGpus gpus = choose_slurm_gpus(inventory, settings);
  if (gpus.offered.size() > kMostGpus) throw Error("a node has at most {} GPUs", kMostGpus);
  SlurmNode node{.name = slurm_node_name(inventory.node.hostname),
                 .comments = std::move(gpus.left_out),
                 .warnings = std::move(gpus.warnings)};
  describe_host(inventory, settings, node);
  if (!gpus.offered.empty()) describe_gpus(inventory, gpus.offered, settings, node);
  if (node.autodetect) require_none_left_out(inventory, gpus.offered);
  add_site_settings(inventory.node.labels, settings, node);
  return node;
}

}  // namespace gpuinv
