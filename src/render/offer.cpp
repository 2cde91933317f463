#include "render/offer.h"

#include <fmt/core.h>

#include "base/find.h"
#include "inventory/queries.h"

namespace gpuinv {

OptionalText why_passed_over(const Inventory& inventory, const Device& gpu) {
  const auto is_card = [](const Device& other) {
    return other.type == DeviceType::gpu && other.pci && other.integrated != true;
  };
  // NVIDIA's integrated parts (Jetson, GB10) are what their machines are bought for.
  if (gpu.integrated == true && gpu.vendor != "nvidia" &&
      std::ranges::any_of(inventory.devices, is_card)) {
    return "it is an integrated GPU beside real cards";
  }
  if (!is_set_aside(gpu)) return std::nullopt;
  if (has_mig_enabled(gpu)) return "MIG is on, with no instance";
  return "it is bound to " + (gpu.pci && gpu.pci->driver ? *gpu.pci->driver : "another driver");
}

std::string why_not_usable(const Inventory& inventory, const Device& device) {
  if (device.presence == Presence::asleep) return "it is asleep (--wake wakes it)";
  if (const Finding* finding = find_by(inventory.findings, &Finding::device, device.id)) {
    return finding->message;
  }
  return device.presence_detail.value_or(fmt::format("it is {}", name_of(device.state)));
}

std::vector<const Partition*> offered_partitions(const Device& device) {
  std::vector<const Partition*> partitions;
  for (const Partition& partition : device.partitions) {
    const bool is_part = partition.kind == "amd" && device.partitions.size() > 1;
    if (is_part || has_mig_enabled(device)) partitions.push_back(&partition);
  }
  return partitions;
}

bool depends_on_opencl(const Inventory& inventory) {
  return std::ranges::any_of(inventory.devices, [&](const Device& gpu) {
    // amdgpu knows the names of those cards alone whose EEPROM also holds a part number.
    const bool is_named = gpu.vendor == "nvidia" || (gpu.amd && gpu.part_number);
    return (gpu.type == DeviceType::gpu || gpu.amd) && !is_named &&
           !why_passed_over(inventory, gpu);
  });
}

std::string model_of(const Device& device) {
  if (device.name) return *device.name;
  const std::string vendor = device.vendor.value_or("unknown");
  return device.pci && device.pci->device_id ? vendor + " " + *device.pci->device_id : vendor;
}

}  // namespace gpuinv
