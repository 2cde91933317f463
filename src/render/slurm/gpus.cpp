#include "render/slurm/gpus.h"

#include "base/cpu_list.h"
#include "base/error.h"
#include "base/find.h"
#include "base/text.h"
#include "health/offer.h"
#include "health/policy.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"
#include "render/slurm/types.h"

namespace gpuinv {
namespace {

bool is_plain_device_file(const std::string& file) {
  return file.starts_with("/dev/") && is_made_of(file, "/_-");
}

// A MIG instance needs all its files. Of any other's Slurm wants one: a DRM device's render node.
std::vector<std::string> files_for_slurm(const Device& device, std::vector<std::string> files) {
  if (!std::ranges::all_of(files, is_plain_device_file)) return {};
  if (has_mig_enabled(device)) return files.size() > 1 ? files : std::vector<std::string>();
  const std::string_view wanted = vendor_of(device).device_file;
  std::erase_if(files, [&](const std::string& file) {
    return !wanted.empty() &&
           !(file.starts_with(wanted) && parse_number<unsigned>(file.substr(wanted.size())));
  });
  if (files.size() > 1 && !wanted.empty()) files.resize(1);
  return files;
}

SlurmType type_for(const Device& device, const Partition* partition,
                   const SlurmSettings& settings) {
  const std::string model = model_of(device);
  SlurmType type{slurm_type(model), model};
  if (partition != nullptr) {
    const std::string profile = partition->profile.value_or("part");
    type = has_mig_enabled(device)
               ? SlurmType{slurm_mig_type(model, profile), model + " MIG " + profile}
               : SlurmType{slurm_word(type.name + "_" + profile), model + " " + profile};
  }
  if (const auto chosen = settings.types.find(type.model); chosen != settings.types.end()) {
    type.name = chosen->second;
    type.from_settings = true;
  }
  type.model = one_line(type.model);
  return type;
}

// Where the driver does not say which file is which chip's, any pairing gives the same lines, as
// long as all are offered.
std::vector<std::string> files_of_whole(const Inventory& inventory, const Device& device) {
  std::vector<std::string> files;
  for (const UnmatchedChip& chip : inventory.unmatched_chips) {
    if (device.vendor == chip.vendor) files.push_back(chip.device_file);
  }
  if (files.empty() || !device.device_files.empty()) return device.device_files;
  std::vector<const Device*> alike;
  for (const Device& other : inventory.devices) {
    if (other.vendor == device.vendor && is_offered(inventory, other)) alike.push_back(&other);
  }
  if (alike.size() != files.size()) return {};
  return {files[std::ranges::find(alike, &device) - alike.begin()]};
}

// As with Slurm's own AutoDetect, a node's accelerators are its gres/gpu, unless it has real ones.
bool stands_for_a_gpu(const Inventory& inventory, const Device& device) {
  return device.pci && product_of(*device.pci) != nullptr &&
         std::ranges::none_of(inventory.devices, [&](const Device& other) {
           return other.type == DeviceType::gpu && other.pci && other.integrated != true &&
                  !why_passed_over(inventory, other);
         });
}

std::vector<SlurmGpu> slurm_gpus_of(const Inventory& inventory, const Device& device,
                                    const SlurmSettings& settings) {
  std::vector<SlurmGpu> gpus;
  for (const Unit& unit : units_of(device)) {
    const Partition* part = unit.partition;
    const auto files = part != nullptr ? part->device_files : files_of_whole(inventory, device);
    gpus.push_back(
        {&device, part, type_for(device, part, settings), files_for_slurm(device, files)});
  }
  return gpus;
}

// Without OpenCL's answer such a GPU would get another Type than the one that Slurm knows it by.
OptionalText why_unnamed(const Inventory& inventory, const Device& device) {
  if (device.type != DeviceType::gpu || is_named_by_driver(device) || !device.opencl.empty()) {
    return std::nullopt;
  }
  const Probe* probe = find_probe(inventory, kOpenClProbe);
  if (probe == nullptr || !(has_broken(*probe) || probe->detail == kPausedDetail)) {
    return std::nullopt;
  }
  return "its name is not known: " + describe(*probe);
}

// ROCm numbers its GPUs in KFD's order, which need not be that of the bus.
void follow_rocm_order(std::vector<SlurmGpu>& gpus) {
  const auto is_in_kfd = [](auto& gpu) { return gpu.device->amd && gpu.device->amd->kfd_node; };
  if (!std::ranges::all_of(gpus, is_in_kfd)) return;
  std::ranges::stable_sort(gpus, {}, [](auto& gpu) { return driver_position(*gpu.device); });
}

// Slurm hands a job the position of a line, which the runtime then counts off in its own list.
void warn_of_gaps(const Inventory& inventory, SlurmGpus& gpus) {
  for (const Device& device : inventory.devices) {
    const auto position = driver_position(device);
    if (!position || device.presence != Presence::answering ||
        find_by(gpus.offered, &SlurmGpu::device, &device) != nullptr) {
      continue;
    }
    const bool shifts_another = std::ranges::any_of(gpus.offered, [&](const SlurmGpu& gpu) {
      return gpu.device->vendor == device.vendor && driver_position(*gpu.device) > position &&
             !has_mig_enabled(*gpu.device);
    });
    if (!shifts_another) continue;
    gpus.warnings.push_back(
        fmt::format("the driver still counts {}, which is left out: jobs get the right GPU only "
                    "under ConstrainDevices=yes",
                    one_line(place_of(device))));
  }
}

}  // namespace

std::string detected_name(const SlurmGpu& gpu) {
  return autodetected_name(model_of(*gpu.device),
                           gpu.partition != nullptr ? gpu.partition->profile.value_or("") : "");
}

bool is_at_hand(const Inventory& inventory, const Device& device) {
  constexpr Presence kAbsent[] = {Presence::other_driver, Presence::unclaimed, Presence::unlisted,
                                  Presence::lost, Presence::not_responding};
  return (device.type == DeviceType::gpu || device.amd || stands_for_a_gpu(inventory, device)) &&
         !contains(kAbsent, device.presence);
}

std::vector<SlurmGpu> slurm_gpus_at_hand(const Inventory& inventory,
                                         const SlurmSettings& settings) {
  std::vector<SlurmGpu> gpus;
  for (const Device& device : inventory.devices) {
    if (!is_at_hand(inventory, device)) continue;
    std::ranges::move(slurm_gpus_of(inventory, device, settings), std::back_inserter(gpus));
  }
  follow_rocm_order(gpus);
  return gpus;
}

// Only direct links count: through a switch every GPU is as near as any other.
std::string slurm_links(const SlurmGpu& gpu, const std::vector<SlurmGpu>& gpus) {
  constexpr int kMostLinks = 1023;
  std::vector<std::string> row;
  for (const SlurmGpu& other : gpus) {
    const Link* link = find_by(gpu.device->links, &Link::peer, other.device->id);
    const bool is_direct = link != nullptr && link->through_switch != true;
    const int count = is_direct ? std::clamp(link->count.value_or(1), 0, kMostLinks) : 0;
    const bool is_itself = other.device == gpu.device && other.partition == gpu.partition;
    row.push_back(std::to_string(is_itself ? -1 : count));
  }
  return join(row, ",");
}

SlurmGpus choose_slurm_gpus(const Inventory& inventory, const SlurmSettings& settings) {
  SlurmGpus gpus;
  std::vector<std::string> faults;
  for (const Device& device : inventory.devices) {
    if (device.type == DeviceType::cpu) continue;
    const auto leave_out = [&](const std::string& cause) {
      gpus.left_out.push_back(one_line(fmt::format("{} is left out: {}", place_of(device), cause)));
    };
    const auto fail = [&](const std::string& cause) {
      leave_out(cause);
      faults.push_back(one_line(place_of(device) + ": " + cause));
    };
    const bool has_runtime = vendor_of(device).manager.has_value();
    if (!device.pci && !device.nvidia) {
      // This is only a warning, so that the file is the same with and without the compute APIs.
      gpus.warnings.push_back(one_line(device.id + " is left out: only a compute API shows it"));
    } else if (device.type != DeviceType::gpu && !device.amd &&
               !stands_for_a_gpu(inventory, device)) {
      leave_out("it is no GPU");
    } else if (const OptionalText cause = why_passed_over(inventory, device)) {
      leave_out(*cause);
    } else if (const OptionalText fault = why_not_offered(inventory, device)) {
      fail(*fault);
    } else if (const OptionalText silence = why_unnamed(inventory, device)) {
      fail(*silence);
    } else if (const auto own = slurm_gpus_of(inventory, device, settings);
               std::ranges::none_of(own, [](auto& gpu) { return gpu.files.empty(); })) {
      gpus.offered.insert(gpus.offered.end(), own.begin(), own.end());
    } else if (device.pci && (has_runtime || device.type != DeviceType::gpu)) {
      fail("its device file is not known");
    } else {
      leave_out("it has no device file");
    }
  }
  for (const Finding& finding : inventory.findings) {
    if (tells_of_missing_gpu(finding)) {
      faults.push_back(one_line(finding.message));
    }
  }
  if (!faults.empty() && !settings.skip_failed) {
    throw Error(
        "{}{}. Slurm numbers GPUs by position, so nothing is printed; --skip-failed "
        "describes the rest",
        faults.front(), faults.size() > 1 ? fmt::format(" (and {} more)", faults.size() - 1) : "");
  }
  for (const std::string& fault : faults) gpus.warnings.push_back("skipped: " + fault);
  follow_rocm_order(gpus.offered);
  if (!settings.constrained_devices) warn_of_gaps(inventory, gpus);
  return gpus;
}

bool is_regular(const Cpu& cpu) {
  if (!cpu.sockets || !cpu.cores_per_socket || !cpu.threads_per_core) return false;
  const double threads = 1.0 * *cpu.sockets * *cpu.cores_per_socket * *cpu.threads_per_core;
  return threads > 0 && (!cpu.threads || *cpu.threads == threads) &&
         std::ranges::all_of(cpu.packages, [&](const CpuPackage& package) {
           return package.cores == cpu.cores_per_socket;
         });
}

OptionalText slurm_cores(const Cpu& cpu, const Device& device) {
  if (!device.pci || !device.pci->local_cpus || !is_regular(cpu)) return std::nullopt;
  // Without a known device file, its line of gres.conf may name another chip's.
  if (device.device_files.empty() && device.partitions.empty()) return std::nullopt;
  if (std::ssize(cpu.packages) != *cpu.sockets) return std::nullopt;

  const std::set<int> local = parse_cpu_list(*device.pci->local_cpus);
  std::vector<std::int64_t> near;
  for (int socket = 0; socket < *cpu.sockets; ++socket) {
    const std::set<int> cpus = parse_cpu_list(cpu.packages[socket].cpus);
    if (std::ranges::any_of(cpus, [&](int id) { return local.contains(id); })) {
      near.push_back(socket);
    }
  }
  if (near.size() != 1 && near.size() != cpu.packages.size()) return std::nullopt;
  const std::int64_t first = near.front() * *cpu.cores_per_socket;
  const std::int64_t last = (near.back() + 1) * *cpu.cores_per_socket - 1;
  return first == last ? std::to_string(first) : fmt::format("{}-{}", first, last);
}

}  // namespace gpuinv
