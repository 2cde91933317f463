#include <algorithm>

#include "health/rules.h"

namespace gpuinv {
namespace {

// Only the width counts: the speed drops whenever a GPU is idle.
void check_pcie_width(const Inventory& inventory, const Device& device, Findings& findings) {
  if (!device.pci || !device.pci->link.width || device.integrated == true) return;
  const PcieLink& link = device.pci->link;
  // A guest sees a made-up slot.
  const bool is_guest =
      inventory.node.virtual_machine == true ||
      (device.virtualization.value_or("none") != "none" && device.virtualization != "vgpu_host");
  std::optional<int> expected = is_guest ? std::nullopt : link.max_width;
  if (is_guest) {
    for (const Device* sibling : siblings_of(inventory, device))
      expected = std::max(expected, sibling->pci->link.width);
  }
  if (link.width >= expected) return;
  findings.add("pcie_link_narrow", &device,
               fmt::format("its PCIe link is x{}, where {} x{}", *link.width,
                           is_guest ? "its siblings have" : "card and slot allow", *expected));
}

// With all its links down, a card has no bridge, unless its siblings reach a switch.
void check_nvlinks(const Inventory& inventory, const Device& device, Findings& findings) {
  if (!device.nvidia || device.nvidia->nvlinks_down.value_or(0) == 0 || has_mig_enabled(device))
    return;
  const int up = device.nvidia->nvlinks_up.value_or(0);
  const int down = *device.nvidia->nvlinks_down;
  const bool has_switch =
      std::ranges::any_of(siblings_of(inventory, device), [](const Device* sibling) {
        return !sibling->links.empty() && sibling->links.front().through_switch == true;
      });
  if (up == 0 && !has_switch) return;
  findings.add("nvlink_down", &device,
               fmt::format("{} of its {} NVLinks {} down", down, std::int64_t{up} + down,
                           down == 1 ? "is" : "are"));
}

}  // namespace

void check_links(const Inventory& inventory, Findings& findings) {
  for (const Device& device : inventory.devices) {
    if (device.presence != Presence::answering && device.presence != Presence::bus_only) continue;
    check_pcie_width(inventory, device, findings);
    check_nvlinks(inventory, device, findings);
  }
}

}  // namespace gpuinv
