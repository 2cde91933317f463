#pragma once

// The rdma source: the network adapters over which GPUs reach other nodes.

#include "health/rule.h"
#include "inventory/field.h"
#include "scan/source.h"

namespace gpuinv {

struct RdmaFunction {
  Adapter adapter;                // Without its id, which is made only after --anonymize has run.
  bool manages_nvswitch = false;  // Then it is no adapter.
};

void fields(Is<RdmaFunction> auto& function, auto&& field) {
  field("adapter", function.adapter);
  field("manages_nvswitch", function.manages_nvswitch);
}

struct RdmaReport {
  std::vector<RdmaFunction> functions;
  std::vector<Pci> other_network_functions;  // Those on the bus that have no RDMA device.
  std::optional<bool> peer_memory;
  // An RDMA device is seen in one network namespace only.
  std::optional<bool> exclusive_namespaces;
};

void fields(Is<RdmaReport> auto& report, auto&& field) {
  field("functions", report.functions);
  field("other_network_functions", report.other_network_functions);
  field("peer_memory", report.peer_memory);
  field("exclusive_namespaces", report.exclusive_namespaces);
}

// Publishes what the kernel knows of every adapter before it asks the firmware of any.
void probe_rdma(Progress<RdmaReport>& progress, const ProbeContext& context);

// The keywords of a card's Vital Product Data, such as SN and PN, with their texts.
std::map<std::string, std::string> parse_vpd(std::string_view bytes);

Source rdma_source();

extern const HealthRule kGpuDirectRule;

}  // namespace gpuinv
