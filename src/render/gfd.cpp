// The labels of NVIDIA's GPU Feature Discovery.

#include "base/text.h"
#include "health/offer.h"
#include "inventory/queries.h"
#include "render/labels.h"

namespace gpuinv {
namespace {

using GfdGpus = std::vector<const Device*>;

struct GfdInstances {
  const Device* parent = nullptr;
  const Partition* first = nullptr;
  int count = 0;
};

std::string gfd_family(int major, int minor) {
  static const std::map<int, std::string> kFamilies{
      {1, "tesla"},  {2, "fermi"},      {3, "kepler"},     {5, "maxwell"}, {6, "pascal"},
      {9, "hopper"}, {10, "blackwell"}, {12, "blackwell"}, {13, "rubin"}};
  if (major == 7) return minor < 5 ? "volta" : "turing";
  if (major == 8) return minor < 9 ? "ampere" : "ada-lovelace";
  return kFamilies.contains(major) ? kFamilies.at(major) : "undefined";
}

void add_gfd_versions(LabelSet& labels, const Software& software) {
  if (auto parts = split(software.nvidia_driver.value_or(""), "."); parts.size() >= 2) {
    parts.resize(3);
    labels["cuda.driver-version.full"] = *software.nvidia_driver;
    labels["cuda.driver-version.major"] = labels["cuda.driver.major"] = parts[0];
    labels["cuda.driver-version.minor"] = labels["cuda.driver.minor"] = parts[1];
    labels["cuda.driver-version.revision"] = labels["cuda.driver.rev"] = parts[2];
  }
  // What GPU Feature Discovery calls the runtime is the newest CUDA that the driver supports.
  if (const auto parts = split(software.cuda_driver.value_or(""), "."); parts.size() == 2) {
    labels["cuda.runtime-version.full"] = *software.cuda_driver;
    labels["cuda.runtime-version.major"] = labels["cuda.runtime.major"] = parts[0];
    labels["cuda.runtime-version.minor"] = labels["cuda.runtime.minor"] = parts[1];
  }
}

void add_gfd_node(LabelSet& labels, const Node& node, const GfdGpus& gpus) {
  const auto all = [&](auto holds) { return std::ranges::all_of(gpus, holds); };
  const auto any = [&](auto holds) { return std::ranges::any_of(gpus, holds) ? "true" : "false"; };
  const auto of_class = [](std::string_view code) {
    return [=](const Device* gpu) {
      return gpu->pci && gpu->pci->class_code.value_or("").starts_with(code);
    };
  };
  labels["gpu.machine"] = node.dmi.product.value_or("unknown");
  labels["gpu.mode"] = all(of_class("0302"))   ? "compute"
                       : all(of_class("0300")) ? "graphics"
                                               : "unknown";
  labels["mig.capable"] = any([](const Device* gpu) { return gpu->nvidia->mig_capable == true; });
  labels["mps.capable"] = "false";
  labels["vgpu.present"] = any([](const Device* gpu) { return gpu->virtualization == "vgpu"; });
  const OptionalText& clique = gpus.front()->nvidia->fabric_clique;
  if (clique && all([&](const Device* gpu) { return gpu->nvidia->fabric_clique == clique; })) {
    labels["gpu.clique"] = *clique;
  }
}

// GPU Feature Discovery has one set of labels for all models. Here the same model wins every time:
// whole GPUs before MIG parents, then the most numerous, then the first on the bus.
void add_gfd_model(LabelSet& labels, const GfdGpus& gpus, std::vector<std::string>& warnings) {
  std::map<std::string, std::size_t> counts;
  for (const Device* gpu : gpus) ++counts[model_of(*gpu)];
  const Device& gpu = *std::ranges::max(gpus, {}, [&](const Device* other) {
    return std::pair(!has_mig_enabled(*other), counts[model_of(*other)]);
  });
  const std::string model = model_of(gpu);
  if (counts.size() > 1) {
    warnings.push_back("these labels can describe one model alone, here " + one_line(model));
  }
  labels["gpu.product"] = model;
  labels["gpu.count"] = std::to_string(counts[model]);
  labels["gpu.replicas"] = has_mig_enabled(gpu) ? "0" : "1";
  labels["gpu.sharing-strategy"] = "none";
  if (gpu.memory_bytes >= kMiB && gpu.memory_shared_with_host != true) {
    labels["gpu.memory"] = std::to_string(*gpu.memory_bytes / kMiB);
  }
  if (const auto parts = split(compute_capability(gpu).value_or(""), "."); parts.size() == 2) {
    labels["gpu.compute.major"] = parts[0];
    labels["gpu.compute.minor"] = parts[1];
    labels["gpu.family"] = gfd_family(parse_number<int>(parts[0]).value_or(0),
                                      parse_number<int>(parts[1]).value_or(0));
  }
}

void add_gfd_instances(LabelSet& labels, const std::string& resource, const std::string& profile,
                       const GfdInstances& instances) {
  const Partition& first = *instances.first;
  const MigInstance mig = first.mig.value_or(MigInstance{});
  const auto put = [&](std::string_view name, const auto& number) {
    if (number) labels[fmt::format("{}.{}", resource, name)] = std::to_string(*number);
  };
  labels[resource + ".product"] = legal_label(model_of(*instances.parent)) + "-MIG-" + profile;
  labels[resource + ".count"] = std::to_string(instances.count);
  labels[resource + ".replicas"] = "1";
  labels[resource + ".sharing-strategy"] = "none";
  if (first.memory_bytes) put("memory", std::optional(*first.memory_bytes / kMiB));
  put("multiprocessors", first.compute_units);
  put("slices.gi", mig.gpu_slices);
  put("slices.ci", mig.compute_slices);
  put("engines.copy", mig.copy_engines);
  put("engines.decoder", mig.decoders);
  put("engines.encoder", mig.encoders);
  put("engines.jpeg", mig.jpeg_engines);
  put("engines.ofa", mig.optical_flow_engines);
}

void add_gfd_mig(LabelSet& labels, const GfdGpus& gpus, MigStrategy strategy) {
  labels["mig.strategy"] = name_of(strategy);
  std::map<std::string, GfdInstances> profiles;
  const Device* parent = nullptr;
  bool all_are_split = true;
  for (const Device* gpu : gpus) {
    if (parent == nullptr && has_mig_enabled(*gpu)) parent = gpu;
    const auto units = has_mig_enabled(*gpu) ? units_of(*gpu) : std::vector<Unit>();
    all_are_split = all_are_split && !units.empty();
    for (const Unit& unit : units) {
      const Partition* instance = unit.partition;
      std::string profile = instance->profile.value_or("unknown");
      std::ranges::replace(profile, '+', '.');
      ++profiles.try_emplace(profile, GfdInstances{gpu, instance}).first->second.count;
    }
  }
  if (strategy == MigStrategy::mixed) {
    for (const auto& [profile, instances] : profiles) {
      add_gfd_instances(labels, "mig-" + profile, profile, instances);
    }
  } else if (all_are_split && profiles.size() == 1) {
    add_gfd_instances(labels, "gpu", profiles.begin()->first, profiles.begin()->second);
  } else if (parent != nullptr) {
    labels["gpu.product"] = legal_label(model_of(*parent)) + "-MIG-INVALID";
    labels["gpu.count"] = labels["gpu.replicas"] = labels["gpu.memory"] = "0";
    labels["gpu.sharing-strategy"] = "";
  }
}

}  // namespace

Rendered render_gfd(const Inventory& inventory, MigStrategy strategy) {
  if (const auto cause = why_list_is_partial(inventory)) throw Error("{}", one_line(*cause));
  if (const auto cause = why_instances_are_unnamed(inventory);
      cause && strategy != MigStrategy::none)
    throw Error("{}", *cause);
  Rendered file;
  GfdGpus gpus;
  for (const Device& device : inventory.devices) {
    if (device.vendor != "nvidia" || model_of(device).ends_with("DGX Display")) continue;
    const bool awaits_instances = device.state_reason == FindingCode{"mig_without_instances"};
    if (device.nvidia && (is_usable(device) || awaits_instances)) {
      gpus.push_back(&device);
    } else if (!is_usable(device) && !is_set_aside(device)) {
      const std::string cause =
          one_line(place_of(device) + ": " + *why_not_offered(inventory, device));
      if (!probe_is_ok(inventory, kNvmlProbe)) throw Error("NVML did not answer for {}", cause);
      file.warnings.push_back("not counted: " + cause);
    }
  }
  if (gpus.empty()) return file;

  LabelSet labels;
  add_gfd_versions(labels, inventory.software);
  add_gfd_node(labels, inventory.node, gpus);
  add_gfd_model(labels, gpus, file.warnings);
  if (strategy != MigStrategy::none) add_gfd_mig(labels, gpus, strategy);
  file.text = print_label_set("nvidia.com", labels);
  return file;
}

}  // namespace gpuinv
