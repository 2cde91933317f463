#include "inventory/queries.h"

#include <fmt/core.h>

#include "base/find.h"

namespace gpuinv {

const Device* find_device(const Inventory& inventory, std::string_view id) {
  return find_by(inventory.devices, &Device::id, id);
}

const Probe* find_probe(const Inventory& inventory, std::string_view name) {
  return find_by(inventory.probes, &Probe::name, name);
}

bool probe_is_ok(const Inventory& inventory, std::string_view name) {
  const Probe* probe = find_probe(inventory, name);
  return probe != nullptr && probe->status == ProbeStatus::ok;
}

bool has_broken(const Probe& probe) {
  using enum ProbeStatus;
  return probe.status == failed || probe.status == crashed || probe.status == timeout;
}

bool is_usable(const Device& device) {
  return device.state == State::ok || device.state == State::degraded;
}

bool is_set_aside(const Device& device) {
  if (device.state != State::unavailable) return false;
  return device.presence == Presence::other_driver ||
         (device.presence == Presence::answering && has_mig_enabled(device) &&
          device.partitions.empty() && device.nvidia->memory_repair.row_remap_failed != true);
}

bool has_failed(const Device& device) {
  return device.state == State::unavailable && !is_set_aside(device);
}

bool is_bound_to(const Device& device, std::string_view driver) {
  return device.pci && device.pci->driver == driver;
}

bool is_not_a_compute_driver(std::string_view driver) {
  constexpr std::string_view kDrivers[] = {"pci-stub", "pciback", "nouveau", "NovaCore", "radeon"};
  // Also such variants of vfio-pci as nvgrace_gpu_vfio_pci.
  return contains(kDrivers, driver) || driver.find("vfio") != std::string_view::npos;
}

bool has_mig_enabled(const Device& device) {
  return device.nvidia && device.nvidia->mig.enabled == true;
}

bool is_partitioned(const Device& device) {
  return has_mig_enabled(device) || find_by(device.partitions, &Partition::kind, "amd") != nullptr;
}

OptionalText compute_capability(const Device& device) {
  if (device.cuda && device.cuda->compute_capability) return device.cuda->compute_capability;
  return device.nvidia ? device.nvidia->compute_capability : std::nullopt;
}

std::string place_of(const Device& device) {
  return device.pci ? to_string(device.pci->address) : device.id;
}

OptionalText why_blind(const Inventory& inventory) {
  if (const Probe* bus = find_probe(inventory, "pci"); bus != nullptr && has_broken(*bus)) {
    return "the PCI bus could not be read: " + describe(*bus);
  }
  const bool another_answers = std::ranges::any_of(inventory.devices, [](const Device& device) {
    return device.type == DeviceType::gpu && device.presence == Presence::answering;
  });
  for (const auto& [driver, name] : {std::pair("nvidia", "nvml"), std::pair("amdgpu", "kfd")}) {
    const Probe* probe = find_probe(inventory, name);
    if (probe != nullptr && probe->status == ProbeStatus::ok) continue;
    for (const Device& device : inventory.devices) {
      if (!is_bound_to(device, driver)) continue;
      // A sleeping display GPU does not blind the scan to another vendor's cards.
      if (device.presence == Presence::asleep && another_answers) continue;
      // A card that is too old for KFD, which OpenCL shows.
      if (device.presence == Presence::answering && probe != nullptr && !has_broken(*probe))
        continue;
      return fmt::format(
          "GPUs are bound to {}, but {}", driver,
          probe != nullptr ? describe(*probe) : name + std::string(" was not asked"));
    }
  }
  return std::nullopt;
}

std::string describe(const Probe& probe) {
  return fmt::format("{}: {}{}", probe.name, name_of(probe.status),
                     probe.detail ? " (" + *probe.detail + ")" : "");
}

}  // namespace gpuinv
