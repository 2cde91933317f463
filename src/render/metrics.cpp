#include "render/metrics.h"

#include <algorithm>

#include "base/find.h"
#include "health/offer.h"
#include "health/policy.h"
#include "health/verdict.h"
#include "inventory/fabric.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"
#include "render/metrics_text.h"

namespace gpuinv {
namespace {

using MetricValue = std::optional<double>;
using MetricDevices = std::vector<const Device*>;

template <class Number>
MetricValue scaled(const std::optional<Number>& number, double divisor = 1) {
  return number ? MetricValue(static_cast<double>(*number) / divisor) : std::nullopt;
}

MetricValue timestamp_of(std::optional<Time> time) {
  return time ? MetricValue(time->time_since_epoch().count()) : std::nullopt;
}

struct DeviceMetric {
  std::string_view name;
  std::string_view help;
  MetricValue (*value)(const Device&);
};

constexpr DeviceMetric kDeviceMetrics[] = {
    {"gpuinv_gpu_memory_bytes", "The GPU's memory.",
     [](const Device& gpu) { return scaled(gpu.memory_bytes); }},
    {"gpuinv_gpu_memory_used_bytes", "Its memory in use at the scan.",
     [](const Device& gpu) { return scaled(gpu.readings.memory_used_bytes); }},
    {"gpuinv_gpu_compute_units", "Its SMs, compute units or execution units.",
     [](const Device& gpu) { return scaled(gpu.compute_units); }},
    {"gpuinv_gpu_temperature_celsius", "Its temperature at the scan.",
     [](const Device& gpu) { return scaled(gpu.readings.temperature_celsius); }},
    {"gpuinv_gpu_power_watts", "The power that it drew at the scan.",
     [](const Device& gpu) { return gpu.readings.power_watts; }},
    {"gpuinv_gpu_power_limit_watts", "Its power limit.",
     [](const Device& gpu) { return gpu.power_limit_watts; }},
    {"gpuinv_gpu_pcie_lanes", "The PCIe lanes that it uses.",
     [](const Device& gpu) { return gpu.pci ? scaled(gpu.pci->link.width) : std::nullopt; }},
    {"gpuinv_gpu_nvlinks_up", "Its active NVLinks.",
     [](const Device& gpu) { return scaled(nvlinks_up(gpu)); }},
    {"gpuinv_gpu_links_up", "Its active NVLinks, or the GPUs that it reaches by XGMI.",
     [](const Device& gpu) { return scaled(links_up(gpu)); }},
    {"gpuinv_gpu_clock_hertz", "Its core clock at the scan.",
     [](const Device& gpu) { return scaled(gpu.readings.clock_mhz, 1e-6); }},
    {"gpuinv_gpu_corrected_errors_total", "Corrected ECC or RAS errors since the driver started.",
     [](const Device& gpu) { return scaled(gpu.readings.corrected_errors); }},
    {"gpuinv_gpu_uncorrected_errors_total",
     "Uncorrected ECC or RAS errors since the driver started.",
     [](const Device& gpu) { return scaled(gpu.readings.uncorrected_errors); }},
    {"gpuinv_gpu_deferred_errors_total", "RAS errors that have poisoned memory.",
     [](const Device& gpu) { return scaled(gpu.readings.deferred_errors); }},
    {"gpuinv_gpu_lifetime_corrected_errors_total", "Corrected ECC errors in the card's life.",
     [](const Device& gpu) { return scaled(gpu.readings.lifetime_corrected_errors); }},
    {"gpuinv_gpu_lifetime_uncorrected_errors_total", "Uncorrected ECC errors in the card's life.",
     [](const Device& gpu) { return scaled(gpu.readings.lifetime_uncorrected_errors); }},
    {"gpuinv_gpu_remapped_rows", "Rows of its memory that were replaced.",
     [](const Device& gpu) { return scaled(remapped_rows(gpu)); }},
    {"gpuinv_gpu_retired_pages", "Pages of its memory that are out of use.",
     [](const Device& gpu) { return scaled(retired_pages(gpu)); }},
    {"gpuinv_gpu_utilization_ratio", "How much of the moment of the scan it was busy.",
     [](const Device& gpu) { return scaled(gpu.readings.utilization_percent, 100); }},
    {"gpuinv_gpu_memory_temperature_celsius", "Its memory's temperature at the scan.",
     [](const Device& gpu) { return scaled(gpu.readings.memory_temperature_celsius); }},
    {"gpuinv_gpu_slowdown_temperature_celsius", "The temperature at which its hardware slows it.",
     [](const Device& gpu) { return scaled(gpu.heat_limits.slowdown_celsius); }},
    {"gpuinv_gpu_pcie_replays_total", "PCIe packets that it had to send again.",
     [](const Device& gpu) { return scaled(gpu.readings.pcie_replays); }},
    {"gpuinv_gpu_pcie_fatal_errors_total", "Its fatal PCIe errors since boot.",
     [](const Device& gpu) { return scaled(gpu.readings.pcie_fatal_errors); }},
    {"gpuinv_gpu_link_errors_total", "Errors on its links to other GPUs.",
     [](const Device& gpu) { return scaled(gpu.readings.link_errors); }},
};

// A GPU that fails can lose its UUID but keeps its place, so the place names its series.
MetricsText::Labels labels_of_gpu(const Device& gpu, const MetricsText::Labels& more = {}) {
  MetricsText::Labels labels{{"gpu", place_of(gpu)}};
  labels.insert(labels.end(), more.begin(), more.end());
  return labels;
}

void add_scan_metrics(MetricsText& out, const Inventory& inventory) {
  out.gauge("gpuinv_build_info", "The release of gpuinv that scanned.");
  out.sample({{"version", inventory.generator.version}}, 1);

  out.gauge("gpuinv_last_scan_timestamp_seconds", "When it scanned.");
  out.sample({}, timestamp_of(parse_time(inventory.collected_at)));
  out.gauge("gpuinv_software_info", "The versions of the node's GPU software.");
  MetricsText::Labels versions;
  for (const SoftwarePart& part : software_parts())
    versions.emplace_back(part.key, (inventory.software.*part.version).value_or(""));
  out.sample(versions, 1);

  out.gauge("gpuinv_probe_success", "0 if the probe failed, crashed or timed out, else 1.");
  for (const Probe& probe : inventory.probes)
    out.sample({{"probe", probe.name.text}}, has_broken(probe) ? 0 : 1);
  out.gauge("gpuinv_probe_status", "1 for the probe's status.");
  for (const Probe& probe : inventory.probes) {
    out.sample({{"probe", probe.name.text}, {"status", std::string(name_of(probe.status))}}, 1);
  }
  out.gauge("gpuinv_probe_duration_seconds", "How long the probe ran.");
  for (const Probe& probe : inventory.probes)
    out.sample({{"probe", probe.name.text}}, scaled(probe.duration_ms, 1000));
}

void add_state_metrics(MetricsText& out, const Inventory& inventory, const MetricDevices& gpus) {
  out.gauge("gpuinv_node_status", "1 for the status that gpuinv check gives, 0 for the others.");
  const NodeStatus status = verdict_on(inventory).status;
  for (const std::string_view name : names_of(status))
    out.sample({{"status", std::string(name)}}, name == name_of(status) ? 1 : 0);
  out.gauge("gpuinv_gpu_offered", "1 if jobs can have the GPU, else 0.");
  for (const Device* gpu : gpus)
    out.sample(labels_of_gpu(*gpu), is_offered(inventory, *gpu) ? 1 : 0);
  constexpr State kStates[] = {State::ok, State::degraded, State::unavailable, State::unknown};
  const bool has_seen_all = !why_list_is_partial(inventory);
  out.gauge("gpuinv_gpus", "The node's GPUs and accelerators in each state.");
  for (const State state : kStates) {
    const auto count = std::ranges::count(gpus, state, &Device::state);
    if (has_seen_all)
      out.sample({{"state", std::string(name_of(state))}}, static_cast<double>(count));
  }
  out.gauge("gpuinv_gpu_state", "1 for the state that the GPU is in, 0 for the others.");
  for (const Device* gpu : gpus) {
    for (const State state : kStates) {
      out.sample(labels_of_gpu(*gpu, {{"state", std::string(name_of(state))}}),
                 gpu->state == state ? 1 : 0);
    }
  }
}

void add_device_metrics(MetricsText& out, const Software& software, const MetricDevices& gpus) {
  out.gauge("gpuinv_gpu_info", "What the GPU is.");
  for (const Device* gpu : gpus) {
    const OptionalText driver = driving_vendor(*gpu).manager || driver_position(*gpu)
                                    ? driver_version_of(software, *gpu)
                                    : std::nullopt;
    out.sample(labels_of_gpu(*gpu, {{"uuid", gpu->uuid.value_or("")},
                                    {"pci_address", gpu->pci ? place_of(*gpu) : ""},
                                    {"vendor", gpu->vendor.value_or("")},
                                    {"model", gpu->name.value_or("")},
                                    {"architecture", gpu->architecture.value_or("")},
                                    {"compute_capability", compute_capability(*gpu).value_or("")},
                                    {"serial", gpu->serial.value_or("")},
                                    {"vbios", gpu->vbios.value_or("")},
                                    {"driver_version", driver.value_or("")}}),
               1);
  }
  for (const DeviceMetric& metric : kDeviceMetrics) {
    if (metric.name.ends_with("_total")) {
      out.counter(metric.name, metric.help);
    } else {
      out.gauge(metric.name, metric.help);
    }
    for (const Device* gpu : gpus) out.sample(labels_of_gpu(*gpu), metric.value(*gpu));
  }
  out.gauge("gpuinv_gpu_slowdown",
            "1 for each reason for which its clocks were lowered at the scan.");
  for (const Device* gpu : gpus) {
    for (const Slowdown reason : gpu->readings.slowdown.value_or(std::vector<Slowdown>()))
      out.sample(labels_of_gpu(*gpu, {{"reason", std::string(name_of(reason))}}), 1);
  }
}

void add_partition_metrics(MetricsText& out, const MetricDevices& gpus) {
  out.gauge("gpuinv_partition_info", "A MIG instance or another part of a GPU.");
  for (const Device* gpu : gpus) {
    for (const Partition& part : gpu->partitions) {
      out.sample(
          labels_of_gpu(*gpu, {{"partition", part.id}, {"profile", part.profile.value_or("")}}), 1);
    }
  }
  out.gauge("gpuinv_partition_memory_bytes", "The partition's memory.");
  for (const Device* gpu : gpus) {
    for (const Partition& part : gpu->partitions)
      out.sample(labels_of_gpu(*gpu, {{"partition", part.id}}), part.memory_bytes);
  }
}

void add_finding_metrics(MetricsText& out, const Inventory& inventory) {
  out.gauge("gpuinv_findings", "The findings of each severity.");
  for (const Severity severity : {Severity::info, Severity::warning, Severity::critical}) {
    const auto count = std::ranges::count(inventory.findings, severity, &Finding::severity);
    out.sample({{"severity", std::string(name_of(severity))}}, static_cast<double>(count));
  }
  out.gauge("gpuinv_finding", "1 for each finding; gpuinv check tells more.");
  const std::vector<Adapter> adapters = all_adapters(inventory);
  for (const Finding& finding : inventory.findings) {
    const Adapter* adapter = find_by(adapters, &Adapter::id, finding.adapter);
    const Device* gpu = finding.device ? find_device(inventory, *finding.device) : nullptr;
    const auto gone_from = former_address(inventory, finding);
    const std::string gone = gone_from ? to_string(*gone_from) : finding.device.value_or("");
    out.sample(
        {{"code", finding.code.text},
         {"severity", std::string(name_of(finding.severity))},
         {"gpu", gpu != nullptr ? place_of(*gpu) : gone},
         {"adapter", adapter != nullptr ? place_of(*adapter) : finding.adapter.value_or("")}},
        1);
  }
}

// An adapter's name can change with its driver, so its place names its series, as a GPU's does.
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
    if (adapter.pci) out.sample({{"adapter", place_of(adapter)}}, adapter.pci->link.width);
  }
  std::vector<std::pair<const AdapterPort*, MetricsText::Labels>> ports;
  for (const Adapter& adapter : inventory.adapters) {
    for (const AdapterPort& port : adapter.ports)
      ports.push_back(
          {&port, {{"adapter", place_of(adapter)}, {"port", std::to_string(port.port)}}});
  }
  out.gauge("gpuinv_adapter_port_active", "1 if the port is active, else 0.");
  for (const auto& [port, labels] : ports) {
    if (port->state) out.sample(labels, port->is_active() ? 1 : 0);
  }
  out.gauge("gpuinv_adapter_port_rate_bytes_per_second", "The rate of its link.");
  for (const auto& [port, labels] : ports) {
    if (port->gbps) out.sample(labels, *port->gbps * 1e9 / 8);
  }
  out.counter("gpuinv_adapter_port_errors_total", "Its error counters, by the kernel's names.");
  for (auto& [port, labels] : ports) {
    labels.emplace_back("cause", "");
    for (const auto& [name, count] : port->counters) {
      labels.back().second = name;
      out.sample(labels, static_cast<double>(count));
    }
  }
}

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
  for (const auto& [labels, series] : all) out.sample(labels, timestamp_of(series.last));
  out.gauge("gpuinv_gpu_errors_per_minute",
            "How fast an error counter has risen in the last 10 to 20 minutes.");
  for (const Device& gpu : inventory.devices) {
    for (const auto& [counter, rate] : gpu.readings.errors_per_minute)
      out.sample(labels_of_gpu(gpu, {{"counter", counter}}), rate);
  }
}

}  // namespace

std::string print_metrics(const Inventory& inventory) {
  MetricDevices gpus;
  for (const Device& device : inventory.devices) {
    if (device.type != DeviceType::cpu) gpus.push_back(&device);
  }
  MetricsText out;
  add_scan_metrics(out, inventory);
  add_state_metrics(out, inventory, gpus);
  add_device_metrics(out, inventory.software, gpus);
  add_partition_metrics(out, gpus);
  add_adapter_metrics(out, inventory);
  add_finding_metrics(out, inventory);
  add_fault_metrics(out, inventory);
  return out.text();
}

}  // namespace gpuinv
