#include "render/topology.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/find.h"
#include "base/text.h"
#include "inventory/fabric.h"
#include "inventory/queries.h"
#include "render/columns.h"

namespace gpuinv {
namespace {

// A row of the matrix, and its column.
struct MatrixEntry {
  std::string heading;
  std::string place;
  const std::optional<Pci>* pci;
  const Device* device = nullptr;
  bool has_told_its_links = true;
};

bool has_told_its_links(const Inventory& inventory, const Device& device) {
  return (device.presence == Presence::answering || device.presence == Presence::bus_only) &&
         !are_links_unseen(inventory, device);
}

std::vector<MatrixEntry> matrix_entries_of(const Inventory& inventory) {
  constexpr std::size_t kMostEndpoints = 256;
  std::vector<MatrixEntry> entries;
  for (const Device& device : inventory.devices) {
    if (device.type == DeviceType::cpu) continue;
    entries.push_back({std::to_string(&device - inventory.devices.data()), place_of(device),
                       &device.pci, &device, has_told_its_links(inventory, device)});
  }
  for (const Adapter& adapter : inventory.adapters)
    entries.push_back({adapter.name, adapter.pci ? place_of(adapter) : "?", &adapter.pci});
  if (entries.size() > kMostEndpoints)
    throw Error("a matrix holds at most {} devices and adapters", kMostEndpoints);
  return entries;
}

OptionalText link_between(const MatrixEntry& from, const MatrixEntry& to) {
  if (from.device == nullptr || to.device == nullptr) return std::nullopt;
  const Link* link = find_by(from.device->links, &Link::peer, to.device->id);
  if (link == nullptr) return std::nullopt;
  const std::string count = if_known(link->count, "{}");
  if (link->kind == LinkKind::nvlink) return (link->through_switch == true ? "NS" : "NV") + count;
  return (link->kind == LinkKind::xgmi ? "XGMI" : "LINK") + count;
}

std::string matrix_cell(const Fabric& fabric, const MatrixEntry& from, const MatrixEntry& to) {
  if (&from == &to) return "X";
  if (const OptionalText link = link_between(from, to)) return *link;
  const auto distance = fabric.distance(*from.pci, *to.pci);
  const bool may_be_linked = from.device != nullptr && to.device != nullptr &&
                             !(from.has_told_its_links && to.has_told_its_links);
  if (!distance) return may_be_linked ? "?" : "-";
  return std::string(name_of(*distance)) + (may_be_linked ? "?" : "");
}

// EFA and Slingshot are reached through libfabric instead. The value may be read by a shell.
std::vector<std::string> verbs_ports(const Inventory& inventory, const Device* gpu) {
  const Fabric fabric(inventory);
  std::vector<std::string> ports;
  for (const Adapter* adapter :
       gpu != nullptr ? fabric.nearest_adapters(*gpu, true) : fabric.compute_adapters()) {
    if (adapter->kind == AdapterKind::efa || adapter->kind == AdapterKind::slingshot ||
        !is_made_of(adapter->name, "_.-")) {
      continue;
    }
    for (const AdapterPort& port : adapter->ports) {
      if (port.is_active()) ports.push_back(fmt::format("{}:{}", adapter->name, port.port));
    }
  }
  return ports;
}

constexpr std::string_view kTopologyLegend = R"(
NVn: n NVLinks, direct. NSn: n NVLinks, through NVSwitch. XGMI: AMD's Infinity Fabric.
By PCIe, through PIX: one switch. PXB: several. PHB: a host bridge. NODE: two. SYS: two NUMA nodes.
-: no link but PCIe, and its tree is not known. ?: no driver told whether there is a link.
)";

}  // namespace

std::string render_topology(const Inventory& inventory) {
  const std::vector<MatrixEntry> entries = matrix_entries_of(inventory);
  if (entries.empty()) return why_blind(inventory) ? "GPUs unknown.\n" : "No GPU found.\n";
  const Fabric fabric(inventory);
  const bool has_adapters = !inventory.adapters.empty();
  std::vector<Row> rows{{"#", "PCI ADDRESS"}};
  for (const MatrixEntry& from : entries) {
    rows.front().emplace_back(from.heading);
    Row row{from.heading, from.place};
    for (const MatrixEntry& to : entries) row.emplace_back(matrix_cell(fabric, from, to));
    const Pci pci = from.pci->value_or(Pci{});
    row.emplace_back(if_known(pci.numa_node, "{}", "?"));
    row.emplace_back(pci.local_cpus.value_or("?"));
    if (has_adapters && from.device != nullptr) {
      const auto names = as_texts(fabric.nearest_adapters(*from.device), &Adapter::name);
      row.emplace_back(names.empty() ? "?" : join(names, ","));
    }
    rows.push_back(std::move(row));
  }
  rows.front().insert(rows.front().end(), {"NUMA", "CPUS"});
  if (has_adapters) rows.front().emplace_back("NEAREST");
  std::string text = align_columns(rows) + std::string(kTopologyLegend);
  if (const OptionalText ports = ucx_net_devices(inventory)) {
    if (const OptionalText hca = nccl_ib_hca(inventory)) text += "\nNCCL_IB_HCA=" + *hca;
    text += "\nUCX_NET_DEVICES=" + *ports + '\n';
  }
  return text;
}

Json topology_as_data(const Inventory& inventory) {
  const auto or_null = [](const OptionalText& text) { return text ? Json(*text) : Json(); };
  std::vector<MatrixEntry> entries = matrix_entries_of(inventory);
  std::erase_if(entries, [](const MatrixEntry& entry) { return !*entry.pci; });
  const Fabric fabric(inventory);
  Json pairs = Json::array();
  Json nearest = Json::object();
  Json adapters = Json::object();
  for (auto from = entries.begin(); from != entries.end(); ++from) {
    if (from->device != nullptr) {
      nearest[from->place] = as_texts(fabric.nearest_adapters(*from->device), &Adapter::name);
    } else {
      adapters[from->heading] = from->place;
    }
    for (auto to = from + 1; to != entries.end(); ++to) {
      const auto distance = fabric.distance(*from->pci, *to->pci);
      pairs.push_back({{"a", from->place},
                       {"b", to->place},
                       {"pcie", distance ? Json(name_of(*distance)) : Json()},
                       {"link", or_null(link_between(*from, *to))}});
    }
  }
  return {{"pairs", std::move(pairs)},
          {"nearest_adapters", std::move(nearest)},
          {"adapters", std::move(adapters)},
          {"environment",
           {{"NCCL_IB_HCA", or_null(nccl_ib_hca(inventory))},
            {"UCX_NET_DEVICES", or_null(ucx_net_devices(inventory))}}}};
}

// Without the equals sign, mlx5_1 would also take mlx5_10.
OptionalText nccl_ib_hca(const Inventory& inventory, const Device* gpu) {
  constexpr std::size_t kMostForNccl = 32;
  const auto ports = verbs_ports(inventory, gpu);
  if (ports.empty() || ports.size() > kMostForNccl) return std::nullopt;
  return '=' + join(ports, ",");
}

OptionalText ucx_net_devices(const Inventory& inventory, const Device* gpu) {
  const auto ports = verbs_ports(inventory, gpu);
  return ports.empty() ? std::nullopt : OptionalText(join(ports, ","));
}

}  // namespace gpuinv
