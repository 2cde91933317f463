#include "render/table.h"

#include <fmt/core.h>

#include "base/text.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"
#include "render/columns.h"
#include "render/findings.h"

namespace gpuinv {
namespace {

constexpr std::size_t kTableWidth = 100;

std::string headline_of(const Inventory& inventory, TypeFilter type) {
  const auto gpus = std::ranges::count(inventory.devices, DeviceType::gpu, &Device::type);
  std::vector<std::string> parts;
  if (type != TypeFilter::all && type != TypeFilter::gpu) {
    parts.push_back(inventory.devices.empty() ? fmt::format("no {} device found", name_of(type))
                                              : count_of(inventory.devices.size(),
                                                         fmt::format("{} device", name_of(type))));
  } else {
    parts.push_back(gpus > 0               ? count_of(gpus, "GPU")
                    : why_blind(inventory) ? "GPUs unknown"
                                           : "no GPU found");
  }
  for (const SoftwarePart& part : software_parts()) {
    const OptionalText& version = inventory.software.*part.version;
    if (version && !part.title.empty()) parts.push_back(fmt::format("{} {}", part.title, *version));
  }
  return wrap(inventory.node.hostname + ": " + join(parts, ", "), 0) + '\n';
}

// Enough of a UUID to tell devices apart, and for `show`.
std::string short_id(const std::string& id) {
  constexpr std::size_t kLength = std::string_view("GPU-12345678").size();
  return id.starts_with("pci-") || id.starts_with("mig-") ? "-" : id.substr(0, kLength);
}

std::string memory_cell(std::optional<Bytes> memory, bool shared) {
  return memory ? format_size(*memory) + (shared ? "*" : "") : "-";
}

void add_device_rows(const Device& device, std::size_t position, bool colour,
                     std::vector<Row>& rows) {
  constexpr std::string_view kStateStyles[] = {"32", "33", "31", "35"};
  rows.push_back(
      {std::to_string(position),
       device.name.value_or(device.vendor.value_or("unknown") + " device"),
       name_of(device.type),
       device.pci ? place_of(device) : "-",
       memory_cell(device.memory_bytes, device.memory_shared_with_host == true),
       if_known(device.compute_units, "{}", "-"),
       short_id(device.id),
       {name_of(device.state), colour ? kStateStyles[static_cast<int>(device.state)] : ""}});
  for (const Partition& partition : device.partitions) {
    if (partition.kind == PartitionKind::sriov) continue;
    rows.push_back({"", "  " + partition.profile.value_or("partition"),
                    partition.kind ? name_of(*partition.kind) : "", "",
                    memory_cell(partition.memory_bytes, false),
                    if_known(partition.compute_units, "{}", "-"), short_id(partition.id)});
  }
}

}  // namespace

std::string render_table(const Inventory& inventory, TypeFilter type, bool colour) {
  std::string text = headline_of(inventory, type);
  std::vector<Row> rows(1);
  for (const char* title : {"#", "NAME", "TYPE", "PCI ADDRESS", "MEMORY", "UNITS", "ID", "STATE"}) {
    rows.front().emplace_back(title, colour ? "1" : "");
  }
  for (std::size_t position = 0; position < inventory.devices.size(); ++position) {
    add_device_rows(inventory.devices[position], position, colour, rows);
  }
  if (!inventory.devices.empty()) text += '\n' + align_columns(rows, kTableWidth, 1);
  if (std::ranges::any_of(inventory.devices, [](const Device& device) {
        return device.memory_bytes && device.memory_shared_with_host == true;
      })) {
    text += "* shared with the host\n";
  }
  return text + render_findings(inventory, false);
}

}  // namespace gpuinv
