#include "base/find.h"
#include "merge/records.h"

namespace gpuinv {
namespace {

// Drivers before 470 do not tell a link's far end by kind, only by address: a switch's, or all
// ones.
int links_to_switches(const Inventory& inventory, const Record& record) {
  if (record.nvml == nullptr) return 0;
  const auto by_address = std::ranges::count_if(record.nvml->nvlink_peers, [&](PciAddress far) {
    const auto* other = find_by(inventory.other_pci_devices, &OtherPciDevice::address, far);
    return far.domain == UINT32_MAX || (other != nullptr && other->role == "nvswitch");
  });
  return static_cast<int>(
      std::clamp<std::int64_t>(record.nvml->nvlinks_to_switches + by_address, 0, INT32_MAX));
}

std::optional<Link> link_between(const Inventory& inventory, const Record& from, const Record& to) {
  if (from.nvml != nullptr && to.device.pci) {
    const auto direct = std::ranges::count(from.nvml->nvlink_peers, to.device.pci->address);
    if (direct > 0) return Link{"nvlink", to.device.id, static_cast<int>(direct), false};
  }
  const int switched =
      std::min(links_to_switches(inventory, from), links_to_switches(inventory, to));
  if (switched > 0) return Link{"nvlink", to.device.id, switched, true};
  for (const KfdNode* near : from.kfd) {
    for (const KfdNode* far : to.kfd) {
      if (contains(near->xgmi_peers, far->id))
        return Link{"xgmi", to.device.id, std::nullopt, false};
    }
  }
  return std::nullopt;
}

}  // namespace

void link_gpus(const Inventory& inventory, Records& records) {
  for (Record& from : records) {
    for (const Record& to : records) {
      if (&from == &to) continue;
      if (auto link = link_between(inventory, from, to))
        from.device.links.push_back(std::move(*link));
    }
  }
}

}  // namespace gpuinv
