#include "render/condor/gpus.h"

#include <fmt/core.h>

#include <limits>
#include <set>

#include "base/find.h"
#include "base/text.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"

namespace gpuinv {
namespace {

bool is_for_cuda(const Device& device) {
  // A card too old for the installed CUDA shows in OpenCL alone.
  return device.vendor == "nvidia" &&
         (device.cuda || device.nvidia || is_bound_to(device, "nvidia") || !is_usable(device));
}

bool is_for_hip(const Device& device) {
  return device.type != DeviceType::cpu && device.vendor == "amd" &&
         ((device.amd && device.amd->kfd_node) || !is_usable(device));
}

struct CondorBackEnds {
  bool cuda = false;
  bool hip = false;
  bool opencl = false;
};

// Unless flags say otherwise, the first of CUDA, HIP and OpenCL that has a GPU wins. A sick GPU
// counts, so that a fault never brings the node's GPUs back under other names.
CondorBackEnds choose_back_ends(const Inventory& inventory, const CondorSettings& settings) {
  const auto has = [&](bool (*is_for)(const Device&)) {
    return std::ranges::any_of(inventory.devices, [&](const Device& device) {
      return is_for(device) && !why_passed_over(inventory, device);
    });
  };
  const bool any = !settings.cuda && !settings.hip && !settings.opencl;
  const bool cuda = (any || settings.cuda) && has(is_for_cuda);
  const bool hip = (settings.hip || (any && !cuda)) && has(is_for_hip);
  return {cuda, hip, (any || settings.opencl) && !cuda && !hip};
}

// An id becomes an attribute's name, so it must be one of the driver's.
OptionalText checked_id(const OptionalText& id, std::string_view prefix) {
  constexpr std::string_view kLegal = "0123456789abcdefABCDEFGIMPU-/";
  return id && id->starts_with(prefix) && id->find_first_not_of(kLegal) == id->npos
             ? id
             : OptionalText();
}

class CondorChoice {
 public:
  CondorChoice(const Inventory& inventory, const CondorSettings& settings)
      : inventory_(inventory), settings_(settings) {
    gpus_.why_blind = why_list_is_partial(inventory);
    fill(gpus_.why_blind, why_instances_are_unnamed(inventory));
  }

  // CUDA's GPUs by ordinal, then MIG instances by UUID, then what CUDA does not number.
  void add_cuda() {
    std::vector<CondorGpu> gpus;
    for (const Device& device : inventory_.devices) {
      if (!is_for_cuda(device) || !admit(device)) continue;
      for (const Unit& unit : units_of(device)) {
        const CondorAd ad = nvidia_ad(inventory_.software, unit, settings_.extra);
        if (unit.partition != nullptr) {
          gpus.push_back({std::nullopt, checked_id(unit.id(), "MIG-"), ad});
        } else {
          gpus.push_back({device.cuda ? device.cuda->ordinal : std::nullopt,
                          checked_id(device.uuid, "GPU-"), ad, readings_ad(device.readings)});
        }
      }
    }
    if (std::erase_if(gpus, [](auto& gpu) { return !gpu.index && !gpu.long_id; }) > 0) {
      gpus_.warnings.emplace_back("a GPU or MIG instance is left out: its UUID is not known");
    }
    std::ranges::stable_sort(gpus, {}, [](const CondorGpu& gpu) {
      const bool is_mig = gpu.long_id && gpu.long_id->starts_with("MIG-");
      return std::tuple(gpu.index.value_or(std::numeric_limits<int>::max()), !is_mig,
                        is_mig ? *gpu.long_id : "");
    });
    gpus_.offered = std::move(gpus);
    next_index_ =
        static_cast<int>(std::ranges::count_if(inventory_.devices, [](const Device& device) {
          return device.cuda && device.cuda->ordinal;
        }));
  }

  // ROCm numbers every KFD node, also those that are not offered.
  void add_hip() {
    gpus_.prefix = "GPU";
    std::multimap<int, const Device*> devices;
    for (const Device& device : inventory_.devices) {
      if (is_for_hip(device)) {
        devices.emplace(device.amd ? device.amd->kfd_node.value_or(-1) : -1, &device);
      }
    }
    for (const auto& [kfd_node, device] : devices) {
      const bool is_admitted = admit(*device);
      if (kfd_node < 0) continue;
      for (const Unit& unit : units_of(*device)) {
        const Partition* part = unit.partition;
        const int index = next_index_++;
        if (!is_admitted) continue;
        const bool by_uuid =
            settings_.ids == CondorIds::uuid && part == nullptr && device->amd->unique_id;
        gpus_.offered.push_back(
            {index, by_uuid ? checked_id("GPU-" + *device->amd->unique_id, "GPU-") : OptionalText(),
             amd_ad(inventory_.software, unit, settings_.extra),
             part == nullptr ? readings_ad(device->readings) : CondorAd()});
      }
    }
  }

  // Every platform's GPUs are numbered, but one that two platforms show is offered once.
  void add_opencl() {
    gpus_.prefix = "OCL";
    std::multimap<std::pair<int, int>, std::pair<const Device*, const OpenClView*>> views;
    for (const Device& device : inventory_.devices) {
      if (device.type != DeviceType::gpu) continue;
      if (!is_usable(device) && device.opencl.empty()) admit_alone(device);
      for (const OpenClView& view : device.opencl) {
        views.emplace(std::pair(view.platform, view.index.value_or(0)), std::pair(&device, &view));
      }
    }
    std::set<const Device*> seen;
    for (const auto& [place, shown] : views) {
      const int index = next_index_++;
      if (!seen.insert(shown.first).second || !admit_alone(*shown.first)) continue;
      gpus_.offered.push_back({index, OptionalText(), opencl_ad(*shown.second, settings_.extra)});
    }
    const Probe* probe = find_probe(inventory_, kOpenClProbe);
    if (!gpus_.offered.empty() || probe == nullptr) return;
    const bool has_gpu = std::ranges::any_of(inventory_.devices, [&](const Device& device) {
      return device.type == DeviceType::gpu && !why_passed_over(inventory_, device);
    });
    if (has_broken(*probe) || (has_gpu && probe->status == ProbeStatus::skipped))
      fill(gpus_.why_blind, describe(*probe));
  }

  CondorGpus take() { return std::move(gpus_); }

 private:
  // Whether the device is offered. Its vendor's sources should all have answered.
  bool admit(const Device& device) {
    const Vendor& vendor = driving_vendor(device);
    if (vendor.manager && !why_passed_over(inventory_, device)) {
      require_answer(device, vendor.manager->probe);
      const Probe* runtime = vendor.runtime ? find_probe(inventory_, *vendor.runtime) : nullptr;
      // It is skipped under --quick.
      const bool was_left_out =
          is_dump(inventory_) || (runtime != nullptr && runtime->status == ProbeStatus::skipped);
      if (vendor.runtime && !was_left_out) require_answer(device, *vendor.runtime);
    }
    return admit_alone(device);
  }

  void require_answer(const Device& device, const ProbeName& name) {
    if (probe_is_ok(inventory_, name)) return;
    const Probe* probe = find_probe(inventory_, name);
    fill(gpus_.why_blind,
         fmt::format("GPUs are bound to {}, but {}", *device.pci->driver,
                     probe != nullptr ? describe(*probe) : name.text + " was not asked"));
  }

  bool admit_alone(const Device& device) {
    const OptionalText cause = why_not_offered(inventory_, device);
    if (cause && !why_passed_over(inventory_, device)) {
      gpus_.warnings.push_back(
          one_line(fmt::format("{} is left out: {}", place_of(device), *cause)));
    }
    return !cause;
  }

  const Inventory& inventory_;
  const CondorSettings& settings_;
  CondorGpus gpus_;
  int next_index_ = 0;
};

}  // namespace

CondorGpus choose_condor_gpus(const Inventory& inventory, const CondorSettings& settings) {
  const CondorBackEnds back_ends = choose_back_ends(inventory, settings);
  CondorChoice choice(inventory, settings);
  if (back_ends.cuda) choice.add_cuda();
  if (back_ends.hip) choice.add_hip();
  if (back_ends.opencl) choice.add_opencl();
  return choice.take();
}

bool condor_needs_opencl(const Inventory& inventory, const CondorSettings& settings) {
  const CondorBackEnds back_ends = choose_back_ends(inventory, settings);
  return back_ends.opencl || (back_ends.hip && depends_on_opencl(inventory));
}

}  // namespace gpuinv
