#include "render/adapter_metrics.h"

#include "inventory/fabric.h"

namespace gpuinv {
namespace {

// An adapter's name can change with its driver, so its place names its series, as a GPU's does.
void for_each_port(const Inventory& inventory, const auto& visit) {
  for (const Adapter& adapter : inventory.adapters) {
    for (const AdapterPort& port : adapter.ports) {
      visit(port, MetricsText::Labels{{"adapter", place_of(adapter)},
                                      {"port", std::to_string(port.port)}});
    }
  }
}

}  // namespace

void add_adapter_metrics(MetricsText& out, const Inventory& inventory) {
  out.gauge("gpuinv_adapter_info", "What the RDMA adapter is.");
  for (const Adapter& adapter : inventory.adapters) {
    out.sample({{"adapter", place_of(adapter)},
                {"name", adapter.name},
                {"kind", adapter.kind ? std::string(name_of(*adapter.kind)) : ""},
                {"model", adapter.model.value_or("")},
                {"guid", adapter.guid.value_or("")},
                {"serial", adapter.serial.value_or("")},
                {"firmware", adapter.firmware.value_or("")}},
               1);
  }
  out.gauge("gpuinv_adapter_pcie_lanes", "The PCIe lanes that it uses.");
  for (const Adapter& adapter : inventory.adapters) {
    if (adapter.pci && adapter.pci->link.width)
      out.sample({{"adapter", place_of(adapter)}}, *adapter.pci->link.width);
  }
  out.gauge("gpuinv_adapter_port_active", "1 if the port is active, else 0.");
  for_each_port(inventory, [&](const AdapterPort& port, const MetricsText::Labels& labels) {
    if (port.state) out.sample(labels, port.is_active() ? 1 : 0);
  });
  out.gauge("gpuinv_adapter_port_rate_bytes_per_second", "The rate of its link.");
  for_each_port(inventory, [&](const AdapterPort& port, const MetricsText::Labels& labels) {
    if (port.gbps) out.sample(labels, *port.gbps * 1e9 / 8);
  });
  out.counter("gpuinv_adapter_port_errors_total", "Its error counters, by the kernel's names.");
  for_each_port(inventory, [&](const AdapterPort& port, MetricsText::Labels labels) {
    labels.emplace_back("cause", "");
    for (const auto& [name, count] : port.counters) {
      labels.back().second = name;
      out.sample(labels, static_cast<double>(count));
    }
  });
}

}  // namespace gpuinv
