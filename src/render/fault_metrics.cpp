#include "render/fault_metrics.h"

#include <algorithm>

#include "inventory/queries.h"

namespace gpuinv {
namespace {

struct FaultSeries {
  double lines = 0;
  bool is_active = false;
  std::optional<Time> last;
};

MetricsText::Labels labels_of_fault(const Fault& fault, const Inventory& inventory) {
  const Device* gpu = device_struck_by(fault, inventory);
  return {{"gpu", gpu != nullptr      ? place_of(*gpu)
                  : fault.pci_address ? to_string(*fault.pci_address)
                                      : ""},
          {"kind", std::string(name_of(fault.kind))},
          {"code", fault.code ? std::to_string(*fault.code) : ""},
          {"severity", std::string(name_of(fault.severity))},
          {"blame", std::string(name_of(fault.blame))}};
}

}  // namespace

void add_fault_metrics(MetricsText& out, const Inventory& inventory) {
  std::map<MetricsText::Labels, FaultSeries> all;
  for (const Fault& fault : inventory.faults) {
    FaultSeries& series = all[labels_of_fault(fault, inventory)];
    series.lines += static_cast<double>(fault.count);
    series.is_active = series.is_active || fault.active;
    series.last = std::max(series.last, parse_time(fault.last_time.value_or("")));
  }
  out.gauge("gpuinv_fault_lines",
            "The lines of the kernel log for this fault, as far as the node remembers.");
  for (const auto& [labels, series] : all) out.sample(labels, series.lines);
  out.gauge("gpuinv_fault_active",
            "1 until a boot, a recovery or gpuinv clear has ended the fault.");
  for (const auto& [labels, series] : all) out.sample(labels, series.is_active ? 1 : 0);
  out.gauge("gpuinv_fault_last_timestamp_seconds", "When the fault was last logged.");
  for (const auto& [labels, series] : all) {
    if (series.last)
      out.sample(labels, static_cast<double>(series.last->time_since_epoch().count()));
  }
  out.gauge("gpuinv_gpu_errors_per_minute",
            "How fast an error counter has risen in the last 10 to 20 minutes.");
  for (const Device& gpu : inventory.devices) {
    for (const auto& [counter, rate] : gpu.readings.errors_per_minute)
      out.sample({{"gpu", place_of(gpu)}, {"counter", counter}}, rate);
  }
}

}  // namespace gpuinv
