#include "cli/visibility.h"

#include <cstdlib>

#include "base/find.h"
#include "base/text.h"

namespace gpuinv {
namespace {

using VisibleList = std::vector<Candidate>;

// As the runtimes read it: positions or starts of UUIDs, up to the first that names nothing.
VisibleList narrow(const VisibleList& all, const char* variable, bool takes_positions = true) {
  const char* value = std::getenv(variable);
  if (value == nullptr) return all;
  VisibleList kept;
  for (const std::string& entry : split(value, ",")) {
    const auto position = parse_number<std::size_t>(entry);
    VisibleList named;
    for (std::size_t index = 0; index < all.size(); ++index) {
      const Candidate& unit = all[index];
      const bool by_id = unit.device->id.starts_with(entry) ||
                         (unit.partition != nullptr && unit.partition->id.starts_with(entry));
      if (position ? takes_positions && position == index : by_id) named.push_back(unit);
    }
    if (named.empty() || named.front().device != named.back().device) break;
    kept.insert(kept.end(), named.begin(), named.end());
  }
  return kept;
}

VisibleList units_of(const Inventory& inventory, const OptionalText& vendor) {
  VisibleList units;
  for (const Device& device : inventory.devices) {
    if (device.vendor != vendor || device.type != DeviceType::gpu ||
        device.presence != Presence::answering)
      continue;
    for (const Candidate& unit : candidates_in(device)) units.push_back(unit);
  }
  return units;
}

VisibleList visible_to_cuda(VisibleList units) {
  const char* order = std::getenv("CUDA_DEVICE_ORDER");
  const bool by_address = order != nullptr && std::string_view(order) == "PCI_BUS_ID";
  const auto ordinal = [](const Candidate& unit) {
    return unit.device->cuda ? unit.device->cuda->ordinal : std::nullopt;
  };
  if (!by_address) std::ranges::stable_sort(units, {}, ordinal);
  // Under MIG, or without CUDA's answer, nothing tells which device a position means.
  const bool numbered = std::ranges::all_of(units, [&](const Candidate& unit) {
    return unit.partition == nullptr && (by_address || ordinal(unit));
  });
  return narrow(units, "CUDA_VISIBLE_DEVICES", numbered);
}

// HIP and OpenCL number what ROCr has left them.
VisibleList visible_to_rocm(VisibleList units) {
  std::ranges::stable_sort(units, {}, [](const Candidate& unit) {
    return unit.device->amd ? unit.device->amd->kfd_node : std::nullopt;
  });
  const char* rocr = std::getenv("ROCR_VISIBLE_DEVICES");
  units = narrow(units, "ROCR_VISIBLE_DEVICES");
  for (const char* variable :
       {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}) {
    const char* value = std::getenv(variable);
    if (value == nullptr) continue;
    // Slurm sets several of them to the same node-wide positions.
    return rocr != nullptr && std::string_view(rocr) == value ? units : narrow(units, variable);
  }
  return units;
}

}  // namespace

bool is_visible(const Inventory& inventory, const Candidate& unit) {
  const Device& device = *unit.device;
  const VisibleList units = units_of(inventory, device.vendor);
  if (device.type != DeviceType::gpu) return true;
  if (device.vendor == "nvidia") return contains(visible_to_cuda(units), unit);
  if (device.vendor == "amd") return contains(visible_to_rocm(units), unit);
  if (device.vendor != "intel" || std::getenv("ZE_AFFINITY_MASK") == nullptr) return true;
  return contains(narrow(units, "ZE_AFFINITY_MASK"), unit);
}

}  // namespace gpuinv
