#include "render/show/sections.h"

namespace gpuinv {

void show_adapter(const Inventory& inventory, const Adapter& adapter, Sheet& sheet) {
  sheet.title("Adapter " + adapter.name);
  sheet.row("Id", adapter.id);
  sheet.row("Kind", adapter.kind ? name_of(*adapter.kind) : Sheet::kUnknown);
  sheet.row("Model", adapter.model);
  sheet.optional_row("Board", adapter.board_id);
  sheet.row("Firmware", adapter.firmware);
  sheet.optional_row("GUID", adapter.guid);
  sheet.optional_row("Serial number", adapter.serial);
  sheet.optional_row("Part number", adapter.part_number);
  Sheet findings;
  for (const Finding& finding : inventory.findings) {
    if (finding.adapter == adapter.id) show_finding(finding, findings);
  }
  sheet.section_if_any("Findings", findings);
  if (adapter.pci) show_pci(*adapter.pci, sheet);
  sheet.optional_row("PCIe generation now", adapter.pcie_generation);
  for (const AdapterPort& port : adapter.ports) {
    sheet.section(fmt::format("Port {}", port.port));
    sheet.row("State", port.state ? name_of(*port.state) : Sheet::kUnknown);
    sheet.optional_row("Physical state", port.physical_state);
    sheet.optional_row("Link layer", port.link_layer);
    sheet.optional_row("Rate", port.gbps, " Gb/s");
    sheet.optional_row("Interface", port.netdev);
    sheet.optional_row("Interface is up", port.netdev_up);
    for (const auto& [name, count] : port.counters) sheet.row(name, std::to_string(count));
  }
}

}  // namespace gpuinv
