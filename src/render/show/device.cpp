#include "base/text.h"
#include "inventory/nvml_properties.h"
#include "inventory/queries.h"
#include "render/show/sections.h"

namespace gpuinv {
namespace {

void show_readings(const Readings& readings, Sheet& sheet) {
  Sheet rows;
  rows.optional_row("Temperature", readings.temperature_celsius, " C");
  rows.optional_row("Memory temperature", readings.memory_temperature_celsius, " C");
  rows.optional_row("Utilisation", readings.utilization_percent, " %");
  if (readings.slowdown) {
    const auto reasons = as_texts(*readings.slowdown, name_of<Slowdown>);
    rows.row("Clocks lowered for", reasons.empty() ? "nothing" : join(reasons, ", "));
  }
  rows.optional_row("Power", readings.power_watts, " W");
  rows.optional_row("Fan", readings.fan_percent, " %");
  if (readings.memory_used_bytes) rows.size("Memory in use", readings.memory_used_bytes);
  rows.optional_row("Clock now", readings.clock_mhz, " MHz");
  rows.optional_row("Memory clock now", readings.memory_clock_mhz, " MHz");
  rows.optional_row("PCIe generation", readings.pcie_generation);
  rows.optional_row("Corrected errors", readings.corrected_errors);
  rows.optional_row("Uncorrected errors", readings.uncorrected_errors);
  rows.optional_row("Deferred errors", readings.deferred_errors);
  rows.optional_row("Corrected errors in its life", readings.lifetime_corrected_errors);
  rows.optional_row("Uncorrected errors in its life", readings.lifetime_uncorrected_errors);
  rows.optional_row("PCIe replays", readings.pcie_replays);
  rows.optional_row("Fatal PCIe errors", readings.pcie_fatal_errors);
  rows.optional_row("Fatal PCIe errors in the ports above", readings.pcie_fatal_errors_above);
  rows.optional_row("Link errors", readings.link_errors);
  sheet.section_if_any("Readings", rows);
}

void show_memory_repair(const MemoryRepair& repair, Sheet& sheet) {
  sheet.optional_row("Rows remapped for corrected errors", repair.rows_remapped_for_corrected);
  sheet.optional_row("Rows remapped for uncorrected errors", repair.rows_remapped_for_uncorrected);
  sheet.optional_row("Banks without a spare row", repair.banks_without_spare_row);
  sheet.optional_row("Pages retired for corrected errors", repair.pages_retired_for_corrected);
  sheet.optional_row("Pages retired for uncorrected errors", repair.pages_retired_for_uncorrected);
  sheet.optional_row("SRAM threshold exceeded", repair.sram_threshold_exceeded);
}

void show_nvidia(const Nvidia& nvidia, Sheet& sheet) {
  sheet.section("NVIDIA driver");
  sheet.row("NVML index", nvidia.index);
  sheet.row("Minor number", nvidia.minor_number);
  sheet.optional_row("Module id", nvidia.module_id);
  sheet.optional_row("Compute capability", nvidia.compute_capability);
  sheet.optional_row("Compute mode", nvidia.compute_mode);
  sheet.optional_row("Persistence mode", nvidia.persistence_mode);
  show_mode("MIG", nvidia.mig, sheet);
  sheet.optional_row("NVLinks up", nvidia.nvlinks_up);
  sheet.optional_row("NVLinks down", nvidia.nvlinks_down);
  sheet.optional_row("Fabric state", nvidia.fabric_state);
  sheet.optional_row("Fabric clique", nvidia.fabric_clique);
  sheet.optional_row("Fabric health", nvidia.fabric_health);
  if (!nvidia.fabric_faults.empty()) sheet.list("Fabric faults", nvidia.fabric_faults);
  sheet.optional_row("Recovery action", nvidia.recovery_action);
  sheet.optional_row("InfoROM is intact", nvidia.inforom_valid);
  sheet.optional_row("vGPU licence", nvidia.vgpu_licence);
  show_memory_repair(nvidia.memory_repair, sheet);
  for (const NvmlProperty& row : kNvmlProperties) {
    const auto found = nvidia.properties.find(row.name);
    if (found == nvidia.properties.end()) continue;
    if (const auto* text = std::get_if<std::string>(&found->second)) sheet.row(row.label, *text);
    if (const auto* number = std::get_if<std::uint64_t>(&found->second))
      sheet.row(row.label, std::to_string(*number));
  }
}

void show_amd(const Amd& amd, Sheet& sheet) {
  sheet.section("AMD driver");
  sheet.row("gfx target", amd.gfx_target);
  sheet.row("KFD node", amd.kfd_node);
  sheet.optional_row("Unique id", amd.unique_id);
  sheet.optional_row("XGMI hive", amd.hive_id);
  sheet.optional_row("XGMI links up", amd.xgmi_links_up);
  sheet.optional_row("XGMI links down", amd.xgmi_links_down);
  sheet.optional_row("Peak memory bandwidth", amd.memory_gb_per_second, " GB/s");
  sheet.optional_row("Wavefront size", amd.wavefront_size);
  sheet.optional_row("Compute partition mode", amd.compute_partition);
  sheet.optional_row("Memory partition mode", amd.memory_partition);
  sheet.optional_row("Pages retired", amd.pages_retired);
  sheet.optional_row("Pages waiting to be retired", amd.pages_pending);
  sheet.optional_row("Pages that could not be retired", amd.pages_unretirable);
  sheet.optional_row("Most bad pages allowed", amd.bad_page_limit);
  sheet.optional_row("Version of gpu_metrics", amd.metrics_version);
  for (const auto& [part, version] : amd.firmware) sheet.row("Firmware of " + part, version);
}

void show_pci(const Pci& pci, Sheet& sheet) {
  const auto ids = [](const OptionalText& vendor, const OptionalText& device) {
    return vendor && device ? OptionalText(*vendor + ":" + *device) : std::nullopt;
  };
  sheet.section("PCI");
  sheet.row("Address", to_string(pci.address));
  sheet.optional_row("Slot", pci.slot);
  sheet.row("Vendor and device", ids(pci.vendor_id, pci.device_id));
  sheet.optional_row("Subsystem", ids(pci.subsystem_vendor_id, pci.subsystem_device_id));
  sheet.optional_row("Revision", pci.revision);
  sheet.optional_row("Class", pci.class_code);
  sheet.row("Kernel driver", pci.driver.value_or(pci.class_code ? "none" : "unknown"));
  sheet.row("NUMA node", pci.numa_node);
  sheet.optional_row("Local CPUs", pci.local_cpus);
  sheet.optional_row("Lanes in use", pci.link.width);
  sheet.optional_row("Lanes that card and slot allow", pci.link.max_width);
  sheet.optional_row("Highest generation of the card", pci.link.card_max_generation);
  sheet.optional_row("Highest generation of the slot", pci.link.slot_max_generation);
  sheet.optional_row("Host bridge", pci.root);
  for (const PciBridge& bridge : pci.path) {
    sheet.row("Through", to_string(bridge.address) + if_known(bridge.width, ", x{}") +
                             (bridge.redirects == true ? ", which redirects (ACS)" : ""));
  }
  if (const auto& link = pci.narrowest_link) {
    sheet.row(
        "Narrowest link on that path",
        fmt::format("x{}{}, above {}", link->width, if_known(link->generation, " of generation {}"),
                    to_string(link->address)));
  }
}

}  // namespace

void show_mode(std::string_view label, const Mode& mode, Sheet& sheet) {
  if (!mode.enabled) return;
  const bool changes = mode.enabled_after_reset == !*mode.enabled;
  sheet.row(label,
            std::string(*mode.enabled ? "on" : "off") + (changes ? ", until the next reset" : ""));
}

void show_findings(const Inventory& inventory, const std::function<bool(const Finding&)>& belongs,
                   Sheet& sheet) {
  Sheet rows;
  for (const Finding& finding : inventory.findings) {
    if (!belongs(finding)) continue;
    rows.row(fmt::format("{} ({})", finding.code.text, name_of(finding.severity)), finding.message);
    rows.optional_row("  What to do", finding.advice);
  }
  sheet.section_if_any("Findings", rows);
}

void show_device(const Inventory& inventory, const Device& device, Sheet& sheet) {
  sheet.row("Id", device.id);
  sheet.row("Type", name_of(device.type));
  sheet.row("Vendor", device.vendor);
  sheet.row("State", std::string(name_of(device.state)) + if_known(device.presence_detail, ": {}"));
  sheet.optional_row("Architecture", device.architecture);
  sheet.optional_row("Serial number", device.serial);
  sheet.optional_row("Part number", device.part_number);
  if (device.location) sheet.row("Location", describe(*device.location));
  sheet.optional_row("VBIOS", device.vbios);
  sheet.optional_row("Virtualization", device.virtualization);
  sheet.size("Memory", device.memory_bytes);
  sheet.row("Memory is shared with the host", device.memory_shared_with_host);
  show_mode("ECC", device.ecc, sheet);
  sheet.row("Compute units", device.compute_units);
  sheet.row("Highest clock", device.max_clock_mhz, " MHz");
  sheet.optional_row("Highest memory clock", device.max_memory_clock_mhz, " MHz");
  sheet.optional_row("Power limit", device.power_limit_watts, " W");
  sheet.optional_row("Highest operating temperature", device.heat_limits.operating_celsius, " C");
  sheet.optional_row("Slowdown temperature", device.heat_limits.slowdown_celsius, " C");
  sheet.optional_row("Shutdown temperature", device.heat_limits.shutdown_celsius, " C");
  sheet.optional_row("Highest memory temperature", device.heat_limits.memory_celsius, " C");
  if (!device.device_files.empty()) sheet.list("Device files", device.device_files);

  show_findings(
      inventory, [&](auto& finding) { return finding.device == device.id; }, sheet);
  if (device.pci) show_pci(*device.pci, sheet);
  if (device.nvidia) show_nvidia(*device.nvidia, sheet);
  if (device.amd) show_amd(*device.amd, sheet);
  for (const Partition& partition : device.partitions) {
    sheet.section("Partition " + partition.id);
    sheet.row("Kind", partition.kind);
    sheet.optional_row("Profile", partition.profile);
    sheet.size("Memory", partition.memory_bytes);
    sheet.row("Compute units", partition.compute_units);
    sheet.list("Device files", partition.device_files);
  }
  Sheet links;
  for (const Link& link : device.links) {
    const Device* peer = find_device(inventory, link.peer);
    links.row(peer != nullptr ? place_of(*peer) : link.peer,
              if_known(link.count, "{} x ") + std::string(name_of(link.kind)) +
                  (link.through_switch == true ? ", through a switch" : ""));
  }
  sheet.section_if_any("Links", links);
  show_readings(device.readings, sheet);
}

void show_adapter(const Inventory& inventory, const Adapter& adapter, Sheet& sheet) {
  sheet.title("Adapter " + adapter.name);
  sheet.row("Id", adapter.id);
  sheet.row("Kind", adapter.kind);
  sheet.row("Model", adapter.model);
  sheet.optional_row("Board", adapter.board_id);
  sheet.row("Firmware", adapter.firmware);
  sheet.optional_row("GUID", adapter.guid);
  sheet.optional_row("Serial number", adapter.serial);
  sheet.optional_row("Part number", adapter.part_number);
  show_findings(
      inventory, [&](auto& finding) { return finding.adapter == adapter.id; }, sheet);
  if (adapter.pci) show_pci(*adapter.pci, sheet);
  sheet.optional_row("PCIe generation now", adapter.pcie_generation);
  for (const AdapterPort& port : adapter.ports) {
    sheet.section(fmt::format("Port {}", port.port));
    sheet.row("State", port.state);
    sheet.optional_row("Physical state", port.physical_state);
    sheet.optional_row("Link layer", port.link_layer);
    sheet.optional_row("Rate", port.gbps, " Gb/s");
    sheet.optional_row("Interface", port.netdev);
    sheet.optional_row("Interface is up", port.netdev_up);
    for (const auto& [name, count] : port.counters) sheet.row(name, std::to_string(count));
  }
}

}  // namespace gpuinv
