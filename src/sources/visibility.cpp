#include "sources/visibility.h"

#include <cstdlib>

#include "base/find.h"
#include "base/process.h"
#include "base/text.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"

namespace gpuinv {
namespace {

using VisibleList = std::vector<Unit>;

// As the runtimes read it: positions or starts of UUIDs, up to the first that names nothing.
VisibleList narrow(const VisibleList& all, const char* variable, bool takes_positions = true) {
  const char* value = std::getenv(variable);
  if (value == nullptr) return all;
  VisibleList kept;
  for (const std::string& entry : split(value, ",")) {
    const auto position = parse_number<std::size_t>(entry);
    VisibleList named;
    for (std::size_t index = 0; index < all.size(); ++index) {
      const Unit& unit = all[index];
      const bool by_id = unit.device->id.starts_with(entry) ||
                         (unit.partition != nullptr && unit.partition->id.starts_with(entry));
      if (position ? takes_positions && position == index : by_id) named.push_back(unit);
    }
    if (named.empty() || named.front().device != named.back().device) break;
    kept.insert(kept.end(), named.begin(), named.end());
  }
  return kept;
}

bool is_in_kfd(const Device& device) { return device.amd && device.amd->kfd_node; }

// ROCm numbers all that KFD lists, also a GPU that sleeps or has stopped answering.
VisibleList numbered_units(const Inventory& inventory, const OptionalText& vendor) {
  VisibleList units;
  for (const Device& device : inventory.devices) {
    if (device.vendor != vendor || device.type != DeviceType::gpu ||
        (device.presence != Presence::answering && !is_in_kfd(device)))
      continue;
    for (const Unit& unit : units_of(device)) units.push_back(unit);
  }
  return units;
}

bool cuda_counts_by_address() { return environment_variable("CUDA_DEVICE_ORDER") == "PCI_BUS_ID"; }

VisibleList visible_to_cuda(const Inventory& inventory, VisibleList units) {
  const bool by_address = cuda_counts_by_address();
  const auto ordinal = [](const Unit& unit) {
    return unit.device->cuda ? unit.device->cuda->ordinal : std::nullopt;
  };
  const auto is_left_out = [&](const Unit& unit) {
    return !unit.device->cuda && probe_is_ok(inventory, kCudaProbe);
  };
  std::ranges::stable_sort(units, {}, [&](const Unit& unit) {
    return std::pair(is_left_out(unit), by_address ? std::nullopt : ordinal(unit));
  });
  // Under MIG, or without CUDA's answer, nothing tells which of several devices a position means.
  const bool numbered = std::ranges::all_of(units, [&](const Unit& unit) {
    return unit.partition == nullptr &&
           (by_address || ordinal(unit) || is_left_out(unit) || units.size() == 1);
  });
  return narrow(units, "CUDA_VISIBLE_DEVICES", numbered);
}

// HIP and OpenCL number what ROCr has left them.
VisibleList visible_to_rocm(VisibleList units) {
  std::ranges::stable_sort(units, {}, [](const Unit& unit) {
    return std::pair(!is_in_kfd(*unit.device), driver_position(*unit.device));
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

bool is_visible(const Inventory& inventory, const Unit& unit) {
  const Device& device = *unit.device;
  const VisibleList units = numbered_units(inventory, device.vendor);
  if (device.type != DeviceType::gpu) return true;
  if (device.vendor == "nvidia") return contains(visible_to_cuda(inventory, units), unit);
  if (device.vendor == "amd") return contains(visible_to_rocm(units), unit);
  return std::ranges::all_of(vendor_of(device).visibility_variables, [&](std::string_view name) {
    const std::string variable(name);
    return std::getenv(variable.c_str()) == nullptr ||
           contains(narrow(units, variable.c_str()), unit);
  });
}

bool visibility_needs_runtime(const Inventory& inventory) {
  if (cuda_counts_by_address() || answering_gpus(inventory, "nvidia").size() < 2) return false;
  const auto is_position = [](const std::string& entry) {
    return parse_number<int>(entry).has_value();
  };
  return std::ranges::any_of(split(environment_variable("CUDA_VISIBLE_DEVICES"), ","), is_position);
}

}  // namespace gpuinv
