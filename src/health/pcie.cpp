#include <algorithm>

#include "health/common_rules.h"

namespace gpuinv {
namespace {

constexpr FindingKind kLinkNarrow{"pcie_link_narrow", Severity::warning, Effect::degrades,
                                  "Reseat the card and its riser."};

// Only the width counts: the speed drops whenever a GPU is idle.
void check_pcie_width(const Inventory& inventory, const Device& device, Findings& findings) {
  if (!device.pci || !device.pci->link.width || device.integrated == true) return;
  if (may_have_narrowed_to_rest(device)) return;
  const PcieLink& link = device.pci->link;
  // A guest sees a made-up slot.
  const bool is_guest =
      inventory.node.virtual_machine == true ||
      (device.virtualization.value_or("none") != "none" && device.virtualization != "vgpu_host");
  // Without the port's width, the most that a driver gives is only the card's own.
  std::optional<int> expected = is_guest || !link.slot_max_width ? std::nullopt : link.max_width;
  if (is_guest) {
    for (const Device* sibling : siblings_of(inventory, device))
      expected = std::max(expected, sibling->pci->link.width);
  }
  if (link.width >= expected) return;
  findings.add(kLinkNarrow, &device,
               fmt::format("its PCIe link is x{}, where {} x{}", *link.width,
                           is_guest ? "its siblings have" : "card and slot allow", *expected));
}

void check_pcie(const Inventory& inventory, Findings& findings) {
  for (const Device& device : inventory.devices) {
    if (device.presence != Presence::answering && device.presence != Presence::bus_only) continue;
    check_pcie_width(inventory, device, findings);
  }
}

}  // namespace

const HealthRule kPcieRule{check_pcie, {&kLinkNarrow}};

}  // namespace gpuinv
