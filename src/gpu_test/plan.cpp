#include "gpu_test/plan.h"

#include "base/find.h"
#include "base/text.h"
#include "health/idle.h"
#include "inventory/device_choice.h"
#include "inventory/opencl_properties.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"
#include "sources/visibility.h"

namespace gpuinv {
namespace {

// A device without units stands for itself, so that the result can say why it was not tested.
std::vector<Unit> units_to_test(const Device& device) {
  const std::vector<Unit> units = units_of(device);
  return units.empty() ? std::vector{Unit{&device}} : units;
}

// The id of a partition names that alone.
std::vector<Unit> units_named_by(const Inventory& inventory, const std::string& word) {
  const auto units = units_to_test(inventory.devices[select_device(inventory.devices, word)]);
  std::vector<Unit> partitions;
  std::ranges::copy_if(units, std::back_inserter(partitions), [&](const Unit& unit) {
    return !parse_number<int>(word) && to_lower(unit.id()).starts_with(to_lower(word));
  });
  return partitions.empty() ? units : partitions;
}

// A device that does not answer has no position in the visibility variables, and may be this job's.
bool is_hidden_from_us(const Inventory& inventory, const Unit& unit) {
  return unit.device->presence == Presence::answering && !units_of(*unit.device).empty() &&
         !is_visible(inventory, unit);
}

DeviceOutcome identity_of(const Inventory& inventory, const Unit& unit) {
  const Device& device = *unit.device;
  DeviceOutcome outcome{.id = unit.id(),
                        .device = device.id,
                        .name = device.name,
                        .serial = device.serial,
                        .part_number = device.part_number,
                        .vbios = device.vbios,
                        .driver = driver_version_of(inventory.software, device),
                        .memory_bytes = unit.memory_bytes(),
                        .compute_units = unit.compute_units(),
                        .power_limit_watts = device.power_limit_watts};
  if (unit.partition != nullptr && unit.partition->name) outcome.name = unit.partition->name;
  if (!outcome.driver && !device.opencl.empty()) {
    outcome.driver = property<std::string>(device.opencl.front().properties, "driver_version");
  }
  if (device.pci) {
    outcome.pci_address = device.pci->address;
    outcome.slot = device.pci->slot;
  }
  return outcome;
}

TestConditions conditions_of(const Device& device, const BackEnd& back_end) {
  return {kTestVersion,
          std::string(back_end.name),
          device.name,
          device.compute_units,
          device.max_clock_mhz,
          device.max_memory_clock_mhz,
          device.power_limit_watts,
          device.ecc.enabled};
}

bool find_back_end(const Inventory& inventory, Target& target) {
  for (const BackEnd* back_end : back_ends()) {
    if (auto address = back_end->address_of(inventory, target.device(), target.unit.partition)) {
      target.back_end = back_end;
      target.address = std::move(*address);
      target.outcome.back_end = back_end->name;
      target.outcome.conditions = conditions_of(target.device(), *back_end);
      return true;
    }
  }
  return false;
}

// Skipping a device that the user has named never counts as a pass, even where it is by design.
Target plan_target(const Inventory& inventory, const Unit& unit, const Wishes& wishes) {
  const Device& device = *unit.device;
  const bool is_named = !wishes.devices.empty();
  Target target{.unit = unit, .outcome = identity_of(inventory, unit)};
  const OptionalText use = why_in_use(inventory, unit);
  target.outcome.was_in_use = use.has_value();
  const auto leave = [&](bool by_design, const std::string& why) {
    target.outcome.status = by_design && !is_named ? TestStatus::skipped : TestStatus::unknown;
    target.outcome.detail = why;
    return target;
  };
  if (is_hidden_from_us(inventory, unit)) {
    return leave(true, "CUDA_VISIBLE_DEVICES or its kin hide it");
  }
  if (const OptionalText why = why_passed_over(inventory, device);
      why && (!is_named || units_of(device).empty())) {
    return leave(true, *why);
  }
  if (device.presence != Presence::answering) {
    return leave(device.presence == Presence::asleep || device.presence == Presence::hidden,
                 why_not_offered(inventory, device).value_or("no driver answers for it"));
  }
  Target ready = target;
  if (!find_back_end(inventory, ready))
    return leave(false, "no installed driver can run the test's kernels on it");
  return use && !wishes.even_if_busy ? leave(true, *use + "; see --force") : ready;
}

}  // namespace

bool Target::is_shared() const {
  return outcome.was_in_use || unit.partition != nullptr || device().virtualization == "vgpu";
}

std::vector<Target> plan_test(const Inventory& inventory, const Wishes& wishes) {
  std::vector<Unit> named;
  for (const std::string& word : wishes.devices) {
    std::ranges::copy(units_named_by(inventory, word), std::back_inserter(named));
  }
  const auto is_chosen = [&](const Unit& unit) {
    if (!wishes.devices.empty()) return contains(named, unit);
    return (wishes.of_any_type || unit.device->type == DeviceType::gpu) &&
           !is_hidden_from_us(inventory, unit);
  };
  std::vector<Target> targets;
  for (const Device& device : inventory.devices) {
    for (const Unit& unit : units_to_test(device)) {
      if (is_chosen(unit)) targets.push_back(plan_target(inventory, unit, wishes));
    }
  }
  return targets;
}

bool plan_needs_compute_apis(const Inventory& inventory) {
  const auto lacks_back_end = [&](const Device& device) {
    Target target{.unit = {&device}};
    return device.type == DeviceType::gpu && !why_passed_over(inventory, device) &&
           !find_back_end(inventory, target);
  };
  return visibility_needs_runtime(inventory) || depends_on_runtime(inventory) ||
         std::ranges::any_of(inventory.devices, lacks_back_end);
}

}  // namespace gpuinv
