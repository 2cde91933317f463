#include "render/topology.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/find.h"
#include "inventory/queries.h"
#include "render/columns.h"

namespace gpuinv {
namespace {

std::string link_cell(const Device& from, const Device& to) {
  if (&from == &to) return "X";
  if (const Link* link = find_by(from.links, &Link::peer, to.id)) {
    const std::string count = link->count ? std::to_string(*link->count) : "";
    if (link->kind == LinkKind::nvlink) return (link->through_switch == true ? "NS" : "NV") + count;
    return (link->kind == LinkKind::xgmi ? "XGMI" : "LINK") + count;
  }
  const auto is_known = [](const Device& device) {
    return device.presence == Presence::answering || device.presence == Presence::bus_only;
  };
  return is_known(from) && is_known(to) ? "-" : "?";
}

}  // namespace

std::string render_topology(const Inventory& inventory) {
  constexpr std::size_t kMostDevices = 256;
  std::map<std::size_t, const Device*> devices;  // By position in the list.
  for (const Device& device : inventory.devices) {
    if (device.type != DeviceType::cpu) devices[&device - inventory.devices.data()] = &device;
  }
  if (devices.empty()) return "No GPU found.\n";
  if (devices.size() > kMostDevices) throw Error("a matrix holds at most {} devices", kMostDevices);

  std::vector<Row> rows{{"#", "PCI ADDRESS"}};
  for (const auto& [position, device] : devices) {
    rows.front().emplace_back(std::to_string(position));
    Row row{std::to_string(position), place_of(*device)};
    for (const auto& other : devices) row.emplace_back(link_cell(*device, *other.second));
    const Pci pci = device->pci.value_or(Pci{});
    row.emplace_back(pci.numa_node ? std::to_string(*pci.numa_node) : "?");
    row.emplace_back(pci.local_cpus.value_or("?"));
    rows.push_back(std::move(row));
  }
  rows.front().insert(rows.front().end(), {"NUMA", "CPUS"});
  return align_columns(rows) +
         "\nNVn: n NVLinks, direct. NSn: n NVLinks, through NVSwitch. XGMI: AMD's Infinity "
         "Fabric.\n"
         "-: no link but PCIe. ?: unknown.\n";
}

}  // namespace gpuinv
