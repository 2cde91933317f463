#include "health/rules.h"

namespace gpuinv {

void check_presence(const Inventory& inventory, Findings& findings) {
  constexpr std::pair<Presence, std::string_view> kCodes[] = {
      {Presence::lost, "device_lost"},
      {Presence::not_responding, "device_not_responding"},
      {Presence::unclaimed, "device_unclaimed"},
      {Presence::unlisted, "device_unlisted"},
      {Presence::hidden, "device_hidden"},
      {Presence::asleep, "device_asleep"}};
  for (const Device& device : inventory.devices) {
    for (const auto& [presence, code] : kCodes) {
      if (device.presence == presence)
        findings.add(code, &device, device.presence_detail.value_or(""));
    }
    if (device.pci && is_not_a_compute_driver(device.pci->driver.value_or(""))) {
      findings.add("other_driver", &device, "it is bound to " + *device.pci->driver);
    }
  }
}

}  // namespace gpuinv
