#pragma once

// The kfd source: AMD's GPUs as the kernel's compute driver, KFD, lists them in sysfs.

#include "inventory/field.h"
#include "scan/source.h"

namespace gpuinv {

struct KfdNode {
  int id = 0;
  bool denied = false;
  std::map<std::string, std::uint64_t, std::less<>> properties;
  std::optional<Bytes> memory_bytes;
  std::vector<int> xgmi_peers;
  std::optional<int> memory_bus_bits;
  std::optional<int> memory_clock_mhz;
};

inline Rule rule_of_kfd_property(std::string_view key) {
  return key == "unique_id" || key == "hive_id" ? kChipId : Rule{};
}

void fields(Is<KfdNode> auto& node, auto&& field) {
  field("id", node.id);
  field("denied", node.denied);
  field("properties", node.properties, "", Rule{.of_entry = rule_of_kfd_property});
  field("memory_bytes", node.memory_bytes);
  field("xgmi_peers", node.xgmi_peers);
  field("memory_bus_bits", node.memory_bus_bits);
  field("memory_clock_mhz", node.memory_clock_mhz);
}

struct KfdReport {
  std::vector<KfdNode> gpus;
};

void fields(Is<KfdReport> auto& report, auto&& field) { field("gpus", report.gpus); }

// The kernel keeps KFD's topology in memory, so reading it wakes no GPU.
void probe_kfd(Progress<KfdReport>& progress, const ProbeContext& context);

extern const HealthRule kAmdRule;

Source kfd_source();

}  // namespace gpuinv
