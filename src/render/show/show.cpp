#include "render/show/show.h"

#include <algorithm>
#include <set>

#include "base/find.h"
#include "base/text.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"
#include "render/show/sections.h"

namespace gpuinv {
namespace {

void show_node(const Inventory& inventory, Sheet& sheet) {
  const Node& node = inventory.node;
  sheet.title("Node " + node.hostname);
  sheet.row("Collected at", inventory.collected_at);
  sheet.optional_row("Maker", node.dmi.vendor);
  sheet.optional_row("Model", node.dmi.product);
  sheet.optional_row("Serial number", node.dmi.serial);
  sheet.optional_row("BIOS", node.dmi.bios_version);
  sheet.row("Operating system", node.os);
  sheet.row("Kernel", node.kernel);
  sheet.row("Virtual machine", node.virtual_machine);
  sheet.row("Processor", node.cpu.model);
  sheet.row("Sockets", node.cpu.sockets);
  sheet.row("Cores in a socket", node.cpu.cores_per_socket);
  sheet.row("Threads of a core", node.cpu.threads_per_core);
  sheet.size("Memory", node.memory_bytes);
  for (const auto& [name, value] : node.labels) sheet.row("Label " + name, value);
  const auto gpus = std::ranges::count(inventory.devices, DeviceType::gpu, &Device::type);
  sheet.row("GPUs", gpus > 0               ? std::to_string(gpus)
                    : why_blind(inventory) ? "unknown"
                                           : "none found");
  for (const OtherPciDevice& other : inventory.other_pci_devices) {
    sheet.row("Not a GPU: " + to_string(other.address), other.role + if_known(other.name, ", {}"));
  }
  for (const UnmatchedChip& chip : inventory.unmatched_chips)
    sheet.row("One accelerator is " + chip.device_file, chip.serial);

  const Software& software = inventory.software;
  sheet.optional_row("NVIDIA driver", software.nvidia_driver);
  sheet.optional_row("amdgpu driver", software.amdgpu_driver);
  sheet.optional_row("ROCm", software.rocm);
  sheet.optional_row("Peer memory for GPUDirect", software.peer_memory);

  sheet.section("Probes");
  for (const Probe& probe : inventory.probes) {
    sheet.row(probe.name.text, std::string(name_of(probe.status)) + if_known(probe.detail, ": {}"));
    sheet.optional_row("  It printed", probe.diagnostics);
  }
  const auto is_the_nodes = [&](const Finding& finding) {
    return find_by(inventory.devices, &Device::id, finding.device) == nullptr &&
           find_by(inventory.adapters, &Adapter::id, finding.adapter) == nullptr;
  };
  show_findings(inventory, is_the_nodes, sheet);
}

void summarise_device(const Inventory& inventory, const Device& device, Sheet& sheet) {
  const auto row_of_parts = [&](std::string_view label, std::vector<std::string> parts) {
    std::erase(parts, "");
    if (!parts.empty()) sheet.list(label, parts);
  };
  const Readings& now = device.readings;
  sheet.row("State", name_of(device.state));
  sheet.row("Id", device.id);
  sheet.optional_row("Serial number", device.serial);
  if (const auto& pci = device.pci) {
    row_of_parts(
        "PCI", {place_of(device), if_known(pci->slot, "slot {}"), if_known(pci->link.width, "x{}"),
                if_known(pci->numa_node, "NUMA node {}")});
  }
  row_of_parts("Device files", device.device_files);
  sheet.optional_row("Driver", driver_version_of(inventory.software, device));
  sheet.optional_row("VBIOS", device.vbios);
  row_of_parts("Chip", {device.architecture.value_or(""),
                        if_known(compute_capability(device), "compute capability {}"),
                        if_known(device.compute_units, "{} compute units")});
  row_of_parts("Memory",
               {device.memory_bytes ? format_size(*device.memory_bytes) : "",
                now.memory_used_bytes ? format_size(*now.memory_used_bytes) + " in use" : ""});
  show_mode("ECC", device.ecc, sheet);
  sheet.optional_row("Active NVLinks", nvlinks_up(device));
  row_of_parts("Partitions", as_texts(device.partitions,
                                      [](auto& part) { return part.profile.value_or(part.id); }));
  sheet.optional_row("Temperature", now.temperature_celsius, " C");
  row_of_parts("Power", {if_known(now.power_watts, "{} W"),
                         if_known(device.power_limit_watts, "at most {} W")});
  for (const Finding& finding : inventory.findings) {
    if (finding.device == device.id)
      sheet.row(name_of(finding.severity), finding.code.text + ": " + finding.message);
  }
}

void show_in_full(const Inventory& inventory, const Device& device, Sheet& sheet) {
  show_device(inventory, device, sheet);
  if (device.cuda) show_cuda(inventory, device, sheet);
  for (const OpenClView& view : device.opencl) show_opencl_view(inventory, view, sheet);
}

// All devices, or the one at this position, each under its title.
void show_devices(const Inventory& inventory, std::optional<std::size_t> position,
                  void (*show)(const Inventory&, const Device&, Sheet&), Sheet& sheet) {
  for (std::size_t at = 0; at < inventory.devices.size(); ++at) {
    if (position.value_or(at) != at) continue;
    const Device& device = inventory.devices[at];
    sheet.title(fmt::format("Device {}: {}", at, device.name.value_or(device.id)));
    show(inventory, device, sheet);
  }
}

}  // namespace

std::string render_show(const Inventory& inventory, std::optional<std::size_t> position) {
  Sheet sheet;
  if (!position) show_node(inventory, sheet);
  show_devices(inventory, position, show_in_full, sheet);
  if (position) return sheet.text();

  for (const Adapter& adapter : inventory.adapters) show_adapter(inventory, adapter, sheet);
  std::set<int> platforms_shown;
  for (const Device& device : inventory.devices) {
    for (const OpenClView& view : device.opencl) platforms_shown.insert(view.platform);
  }
  for (const OpenClView& view : inventory.unmatched_opencl_views) {
    platforms_shown.insert(view.platform);
    sheet.title("An OpenCL device that is one of those above");
    show_opencl_view(inventory, view, sheet);
  }
  for (int index = 0; index < std::ssize(inventory.opencl_platforms); ++index) {
    if (platforms_shown.contains(index)) continue;
    sheet.title("An OpenCL platform with no device to show");
    show_opencl_platform(inventory.opencl_platforms[index], sheet);
  }
  return sheet.text();
}

std::string render_summary(const Inventory& inventory, std::optional<std::size_t> position) {
  constexpr std::size_t kLabelWidth = 18;
  Sheet sheet(kLabelWidth);
  show_devices(inventory, position, summarise_device, sheet);
  return sheet.text();
}

std::string render_adapter(const Inventory& inventory, const Adapter& adapter) {
  Sheet sheet;
  show_adapter(inventory, adapter, sheet);
  return sheet.text();
}

}  // namespace gpuinv
