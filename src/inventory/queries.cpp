#include "inventory/queries.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/find.h"
#include "base/text.h"
#include "inventory/cuda_attributes.h"
#include "inventory/device_choice.h"
#include "inventory/fabric.h"
#include "inventory/vendors.h"

namespace gpuinv {
namespace {

std::optional<std::int64_t> sum_of(std::optional<int> first, std::optional<int> second) {
  return first && second ? std::optional(std::int64_t{*first} + *second) : std::nullopt;
}

// The GPU of a Jetson, or under WSL, is not on the bus, so only its driver shows that it is there.
// NVML also fails where the last card has left the bus, and so not every failure counts.
OptionalText why_unseen_off_the_bus(const Inventory& inventory) {
  const Manager& manager = *vendor_with_driver("nvidia").manager;
  const Probe* probe = find_probe(inventory, manager.probe);
  const bool may_have_one = inventory.node.wsl == true || inventory.node.architecture == "aarch64";
  const auto is_shown = [](const Device& device) {
    return device.type == DeviceType::gpu && (device.pci || device.nvidia);
  };
  if (probe == nullptr || !may_have_one || std::ranges::any_of(inventory.devices, is_shown))
    return std::nullopt;
  const bool is_silent = probe->status == ProbeStatus::failed
                             ? probe->error_code == manager.explained_code
                             : has_broken(*probe) || probe->detail == kPausedDetail;
  return is_silent ? OptionalText(describe(*probe)) : std::nullopt;
}

}  // namespace

const Device* find_device(const Inventory& inventory, std::string_view id) {
  return find_by(inventory.devices, &Device::id, id);
}

const Device* device_at(const Inventory& inventory, const PciAddress& address) {
  const auto found = std::ranges::find_if(inventory.devices, [&](const Device& device) {
    return device.pci && device.pci->address == address;
  });
  return found != inventory.devices.end() ? &*found : nullptr;
}

const Device* device_struck_by(const Fault& fault, const Inventory& inventory) {
  if (const Device* device = find_device(inventory, fault.device.value_or(""))) return device;
  for (const Device& device : inventory.devices) {
    const bool is_another = fault.device && names_a_card(*fault.device) && names_a_card(device.id);
    if (device.pci && is_same_card(device.pci->address, fault.pci_address) && !is_another)
      return &device;
  }
  return nullptr;
}

const Probe* find_probe(const Inventory& inventory, const ProbeName& name) {
  return find_by(inventory.probes, &Probe::name, name);
}

bool probe_is_ok(const Inventory& inventory, const ProbeName& name) {
  const Probe* probe = find_probe(inventory, name);
  return probe != nullptr && probe->status == ProbeStatus::ok;
}

bool has_broken(const Probe& probe) {
  using enum ProbeStatus;
  return probe.status == failed || probe.status == crashed || probe.status == timeout ||
         probe.status == unfinished;
}

OptionalText why_broken(const Inventory& inventory, const ProbeName& name) {
  const Probe* probe = find_probe(inventory, name);
  if (probe == nullptr || !has_broken(*probe)) return std::nullopt;
  return describe(*probe);
}

bool is_usable(const Device& device) {
  return device.state == State::ok || device.state == State::degraded;
}

bool is_set_aside(const Device& device) { return device.set_aside == true; }

bool has_failed(const Device& device) {
  return device.state == State::unavailable && !is_set_aside(device);
}

bool is_bound_to(const Device& device, std::string_view driver) {
  return device.pci && device.pci->driver == driver;
}

bool is_not_a_compute_driver(std::string_view driver) {
  constexpr std::string_view kDrivers[] = {"pci-stub", "pciback", "nouveau",
                                           "NovaCore", "radeon",  "gim"};
  // Also such variants of vfio-pci as nvgrace_gpu_vfio_pci.
  return contains(kDrivers, driver) || driver.find("vfio") != std::string_view::npos;
}

bool is_excluded_by_driver(const Device& device) {
  return device.nvidia && device.nvidia->excluded == true;
}

bool wakes_for_jobs(const Device& device) {
  return device.presence == Presence::asleep && device.amd && device.amd->kfd_node;
}

bool is_display_class(const Device& device) {
  return device.pci && device.pci->class_code.value_or("").starts_with("0300");
}

bool is_integrated_beside_cards(const Inventory& inventory, const Device& device) {
  const auto is_a_card = [](const Device& other) {
    return other.type == DeviceType::gpu && other.pci && other.integrated != true;
  };
  const auto misses_a_card = [&](const Finding& finding) {
    return finding.code.text == "device_missing" && finding.device && finding.device != device.id;
  };
  return device.integrated == true && !vendor_of(device).integrated_is_for_jobs &&
         (std::ranges::any_of(inventory.devices, is_a_card) ||
          std::ranges::any_of(inventory.findings, misses_a_card));
}

bool may_have_narrowed_to_rest(const Device& device) {
  const bool is_radeon =
      is_display_class(device) || (is_model(device, "Radeon") && !is_model(device, "Instinct"));
  if (device.vendor != "amd" || !device.pci || !is_radeon) return false;
  const PcieLink& link = device.pci->link;
  const auto generation = device.readings.pcie_generation;
  return generation == 1 ||
         generation < std::min(link.card_max_generation, link.slot_max_generation) ||
         (link.width == 1 && device.readings.utilization_percent <= 0);
}

bool has_just_booted(const Node& node, Duration within) {
  return node.uptime_ms && Duration(*node.uptime_ms) < within;
}

Bytes gpu_memory_in_numa_nodes(const Inventory& inventory) {
  // GPU memory shows as NUMA nodes without CPUs, but on x86 those are mostly CXL memory or HBM.
  const bool is_coherent = inventory.node.architecture.value_or("x86_64") != "x86_64";
  Bytes total = 0;
  for (const NumaNode& numa : inventory.node.numa_nodes) {
    const Bytes size = numa.memory_bytes.value_or(0);
    const auto is_its_gpu = [&](const Device& gpu) {
      return gpu.vendor == "nvidia" &&
             (is_coherent || std::abs(gpu.memory_bytes.value_or(0) - size) < size / 20);
    };
    if (!numa.cpus && size < inventory.node.memory_bytes.value_or(0) - total &&
        std::ranges::any_of(inventory.devices, is_its_gpu)) {
      total += size;
    }
  }
  return total;
}

OptionalText ecc_mode_of(const Device& device) {
  return device.ecc.enabled ? OptionalText(*device.ecc.enabled ? "on" : "off") : std::nullopt;
}

bool has_mig_enabled(const Device& device) {
  return device.nvidia && device.nvidia->mig.enabled == true;
}

bool is_partitioned(const Device& device) {
  return has_mig_enabled(device) ||
         find_by(device.partitions, &Partition::kind, PartitionKind::amd) != nullptr;
}

std::optional<int> driver_position(const Device& device) {
  if (device.amd) return device.amd->kfd_node;
  return device.nvidia ? device.nvidia->index : std::nullopt;
}

std::optional<int> cores_of(const Device& device) {
  if (device.cuda && device.cuda->cores) return device.cuda->cores;
  return device.nvidia ? device.nvidia->cores : std::nullopt;
}

bool is_named_by_driver(const Device& device) {
  // amdgpu knows the names of those cards alone whose EEPROM also holds a part number.
  return device.vendor == "nvidia" || (device.amd && device.part_number);
}

std::optional<int> nvlinks_up(const Device& device) {
  return device.nvidia ? device.nvidia->nvlinks_up : std::nullopt;
}

std::optional<int> links_up(const Device& device) {
  if (!device.amd || !device.amd->hive_id) return nvlinks_up(device);
  // KFD still lists a peer whose link has gone down since the driver started.
  const int peers = static_cast<int>(device.links.size());
  return std::min(peers, device.amd->xgmi_links_up.value_or(peers));
}

std::optional<int> links_to_judge(const Inventory& inventory, const Device& device) {
  // MIG mode takes the links of a GPU down, and so those of its neighbours to it.
  if (device.presence != Presence::answering ||
      std::ranges::any_of(inventory.devices, has_mig_enabled)) {
    return std::nullopt;
  }
  // A driver gives no count for a card that has no link at all, but a dump may only lack it.
  if (is_dump(inventory)) return links_up(device);
  return links_up(device).value_or(0);
}

std::optional<std::int64_t> remapped_rows(const Device& device) {
  if (!device.nvidia) return std::nullopt;
  const MemoryRepair& repair = device.nvidia->memory_repair;
  return sum_of(repair.rows_remapped_for_corrected, repair.rows_remapped_for_uncorrected);
}

std::optional<std::int64_t> retired_pages(const Device& device) {
  if (device.amd) return device.amd->pages_retired;
  if (!device.nvidia) return std::nullopt;
  const MemoryRepair& repair = device.nvidia->memory_repair;
  return sum_of(repair.pages_retired_for_corrected, repair.pages_retired_for_uncorrected);
}

std::vector<const Device*> answering_gpus(const Inventory& inventory, std::string_view vendor) {
  std::vector<const Device*> devices;
  for (const Device& device : inventory.devices) {
    if (device.type == DeviceType::gpu && device.vendor == vendor &&
        device.presence == Presence::answering) {
      devices.push_back(&device);
    }
  }
  return devices;
}

// The board's maker counts, since makers of one model each have firmware of their own.
std::vector<const Device*> siblings_of(const Inventory& inventory, const Device& device) {
  std::vector<const Device*> siblings;
  if (!device.pci || (!device.name && !device.pci->device_id)) return siblings;
  for (const Device& other : inventory.devices) {
    if (other.presence == Presence::answering && other.set_aside != true && other.pci &&
        other.name == device.name && is_same_product(*other.pci, *device.pci)) {
      siblings.push_back(&other);
    }
  }
  return siblings;
}

bool shares_its_board(const Inventory& inventory, const Device& device) {
  if (device.cuda && attribute(*device.cuda, "multi_gpu_board") == 1) return true;
  // Neither a guest nor a scan without CUDA is told of the board, so a shared serial number counts.
  return device.serial && std::ranges::count(inventory.devices, device.serial, &Device::serial) > 1;
}

std::string model_of(const Device& device) {
  if (device.name) return *device.name;
  const std::string vendor = device.vendor.value_or("unknown");
  return device.pci && device.pci->device_id ? vendor + " " + *device.pci->device_id : vendor;
}

OptionalText compute_capability(const Device& device) {
  if (device.cuda && device.cuda->compute_capability) return device.cuda->compute_capability;
  return device.nvidia ? device.nvidia->compute_capability : std::nullopt;
}

std::string place_of(const Device& device) {
  return device.pci ? to_string(device.pci->address) : device.id;
}

bool is_dump(const Inventory& inventory) { return find_probe(inventory, kDumpProbe) != nullptr; }

bool is_left_out_of_dump(const Inventory& inventory, const Device& wanted) {
  const auto& manager = vendor_of(wanted).manager;
  return is_dump(inventory) &&
         (!manager || find_probe(inventory, manager->probe) == nullptr || has_other_driver(wanted));
}

bool are_links_unseen(const Inventory& inventory, const Device& device) {
  return is_dump(inventory) && device.links.empty() && links_up(device) != 0;
}

OptionalText why_instances_are_unnamed(const Inventory& inventory) {
  const auto is_whole = [](const Device& device) { return device.partitions.empty(); };
  if (!is_dump(inventory) || std::ranges::all_of(inventory.devices, is_whole)) return std::nullopt;
  return "a dump tells neither the profile nor the UUID of a MIG instance";
}

OptionalText why_list_is_partial(const Inventory& inventory) {
  if (const auto cause = why_broken(inventory, kPciProbe))
    return "the PCI bus could not be read: " + *cause;
  const Probe* driver = find_probe(inventory, kNvmlProbe);
  if (driver != nullptr && find_probe(inventory, kPciProbe) == nullptr) return driver->detail;
  return why_unseen_off_the_bus(inventory);
}

OptionalText why_blind(const Inventory& inventory) {
  if (auto cause = why_list_is_partial(inventory)) return cause;
  const bool another_answers = std::ranges::any_of(inventory.devices, [](const Device& device) {
    return device.type == DeviceType::gpu && device.presence == Presence::answering;
  });
  for (const Device& device : inventory.devices) {
    const auto& manager = driving_vendor(device).manager;
    if (!manager || probe_is_ok(inventory, manager->probe) || is_set_aside(device)) continue;
    const Probe* probe = find_probe(inventory, manager->probe);
    // A sleeping display GPU does not blind the scan to another vendor's cards.
    if (device.presence == Presence::asleep && another_answers) continue;
    // A card that is too old for its manager, which OpenCL shows.
    if (device.presence == Presence::answering && probe != nullptr && !has_broken(*probe)) continue;
    return fmt::format(
        "GPUs are bound to {}, but {}", *device.pci->driver,
        probe != nullptr ? describe(*probe) : manager->probe.text + " was not asked");
  }
  return std::nullopt;
}

std::string describe(const Probe& probe) {
  return fmt::format("{}: {}{}", probe.name.text, name_of(probe.status),
                     probe.detail ? " (" + *probe.detail + ")" : "");
}

std::string describe(const Location& location) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view name, const auto& value) {
    if (value) parts.push_back(fmt::format("{} {}", name, *value));
  };
  add("rack", location.chassis_serial);
  add("slot", location.slot);
  add("tray", location.tray);
  add("module", location.module);
  return join(parts, ", ");
}

OptionalText clique_of(const Inventory& inventory) {
  std::map<std::string, int> gpus;
  for (const Device& device : inventory.devices) {
    if (device.nvidia && device.nvidia->fabric_clique) ++gpus[*device.nvidia->fabric_clique];
  }
  if (gpus.empty()) return inventory.node.last_clique;
  return std::ranges::max_element(gpus, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace gpuinv
