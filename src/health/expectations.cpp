#include <algorithm>

#include "base/text.h"
#include "health/rules.h"

namespace gpuinv {
namespace {

// By slot and model, so that a swapped card or a new driver passes.
void check_expected_device(const Inventory& inventory, const Inventory& expected,
                           const Device& wanted, Findings& findings) {
  const std::string model = wanted.name.value_or("a device");
  if (!wanted.pci) {
    const auto alike = [&](const Device& device) { return device.name == wanted.name; };
    if (std::ranges::count_if(inventory.devices, alike) <
        std::ranges::count_if(expected.devices, alike)) {
      findings.add("device_missing", nullptr,
                   fmt::format("expected {} ({}), but it is not there", model, wanted.id));
    }
    return;
  }
  const auto found = std::ranges::find_if(inventory.devices, [&](const Device& device) {
    return device.pci && device.pci->address == wanted.pci->address;
  });
  if (found == inventory.devices.end()) {
    findings.add("device_missing", nullptr,
                 fmt::format("{} is empty, but {} was expected there", place_of(wanted), model));
  } else if (wanted.pci->device_id && found->pci->device_id &&
             std::tie(found->pci->vendor_id, found->pci->device_id) !=
                 std::tie(wanted.pci->vendor_id, wanted.pci->device_id)) {
    findings.add("device_missing", &*found,
                 fmt::format("it is {}, but {} was expected there",
                             found->name.value_or("another model"), model));
  }
}

}  // namespace

void check_expectations(const Inventory& inventory, const Policy& policy, Findings& findings) {
  const Probe* bus = find_probe(inventory, "pci");
  if (bus != nullptr && has_broken(*bus)) return;  // What was not seen is not known to be gone.
  const auto gpus = std::ranges::count(inventory.devices, DeviceType::gpu, &Device::type);
  if (gpus < policy.expect_gpus) {
    findings.add(
        "too_few_gpus", nullptr,
        fmt::format("found {}, but expected {}", count_of(gpus, "GPU"), *policy.expect_gpus));
  }
  if (!policy.expected) return;
  for (const Device& wanted : policy.expected->devices) {
    if (wanted.type != DeviceType::cpu)
      check_expected_device(inventory, *policy.expected, wanted, findings);
  }
}

}  // namespace gpuinv
