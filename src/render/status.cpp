#include "render/status.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/find.h"
#include "base/text.h"
#include "inventory/document.h"
#include "inventory/queries.h"
#include "render/findings.h"

namespace gpuinv {
namespace {

constexpr std::size_t kStatusWidth = 100;

// "120/700 W", with a dash for either that is unknown.
std::string part_of_whole(std::optional<double> part, std::optional<double> whole, int digits,
                          std::string_view unit) {
  if (!part) return "-";
  return fmt::format("{:.{}f}{} {}", *part, digits,
                     whole ? fmt::format("/{:.{}f}", *whole, digits) : "", unit);
}

std::optional<double> in_gib(std::optional<Bytes> size) {
  return size ? std::optional(static_cast<double>(*size) / kGiB) : std::nullopt;
}

// The reasons for a slowdown, the gravest first. Being idle is none.
std::string slowdown_cell(const Readings& readings) {
  using enum Slowdown;
  if (!readings.slowdown) return "-";
  std::vector<std::string> names;
  for (const Slowdown reason : {power_brake, thermal, hardware, thermal_software, power_cap,
                                clock_setting, sync_boost, display_clock}) {
    if (contains(*readings.slowdown, reason)) names.emplace_back(name_of(reason));
  }
  return names.empty() ? "none" : join(names, ",");
}

Row status_heading() {
  return {"#",     "PCI ADDRESS", "SLOT",   "NAME", "TEMP",
          "POWER", "CLOCK",       "MEMORY", "USE",  "SLOWDOWN"};
}

Row status_row(const Device& gpu, const std::string& position) {
  const Readings& readings = gpu.readings;
  std::string name = model_of(gpu);
  if (name.starts_with("NVIDIA ")) name.erase(0, name.find(' ') + 1);
  return {position,
          gpu.pci ? place_of(gpu) : "-",
          cut_to(gpu.pci ? gpu.pci->slot.value_or("-") : "-", 8),
          name,
          if_known(readings.temperature_celsius, "{} C", "-"),
          part_of_whole(readings.power_watts, gpu.power_limit_watts, 0, "W"),
          if_known(readings.clock_mhz, "{} MHz", "-"),
          part_of_whole(in_gib(readings.memory_used_bytes), in_gib(gpu.memory_bytes), 1, "GiB"),
          if_known(readings.utilization_percent, "{} %", "-"),
          slowdown_cell(readings)};
}

Row process_row(const GpuUse& use, const std::string& position) {
  const GpuProcess& process = use.process;
  return {position + (use.partition ? " " + use.partition->substr(0, 8) : ""),
          std::to_string(process.pid),
          cut_to(process.user.value_or("-"), 12),
          cut_to(job_of(process).value_or("-"), 40),
          use.memory_bytes ? format_size(*use.memory_bytes) : "-",
          process.name.value_or("-")};
}

}  // namespace

std::string render_status(const Inventory& inventory) {
  std::vector<Row> gpus{status_heading()};
  std::vector<Row> processes{{"#", "PID", "USER", "JOB", "MEMORY", "PROCESS"}};
  std::vector<std::string> unknown;
  for (std::size_t index = 0; index < inventory.devices.size(); ++index) {
    const Device& gpu = inventory.devices[index];
    if (gpu.type == DeviceType::cpu) continue;
    const std::string position = std::to_string(index);
    gpus.push_back(status_row(gpu, position));
    if (!gpu.uses) unknown.push_back(position);
    for (const GpuUse& use : gpu.uses.value_or(std::vector<GpuUse>()))
      processes.push_back(process_row(use, position));
  }
  const OptionalText why = why_blind(inventory);
  const std::string count =
      why && gpus.size() == 1 ? "GPUs unknown" : count_of(gpus.size() - 1, "GPU");
  std::string text = wrap(inventory.node.hostname + ": " + count, 0) + '\n';
  if (gpus.size() > 1) text += '\n' + align_columns(gpus, kStatusWidth, 3) + '\n';
  if (processes.size() > 1) {
    text += align_columns(processes, kStatusWidth, 5);
  } else if (unknown.size() + 1 < gpus.size()) {
    text += "No processes.\n";
  }
  if (!unknown.empty())
    text += wrap("Who is on " + join(unknown, ", ") + " is not known.", 0) + '\n';
  if (why) text += wrap(*why, 0) + '\n';
  return text + render_findings(inventory, false);
}

Row heading_of_many_nodes() {
  Row heading = status_heading();
  heading.insert(heading.begin(), {"HOST", "SCANNED"});
  return heading;
}

std::vector<Row> status_rows(const Inventory& inventory) {
  std::vector<Row> rows;
  for (std::size_t index = 0; index < inventory.devices.size(); ++index) {
    if (inventory.devices[index].type == DeviceType::cpu) continue;
    Row& row = rows.emplace_back(status_row(inventory.devices[index], std::to_string(index)));
    row.insert(row.begin(), {inventory.node.hostname, inventory.collected_at});
  }
  return rows;
}

Json status_as_data(const Inventory& inventory) {
  Json devices = Json::array();
  for (const Device& gpu : inventory.devices) {
    if (gpu.type == DeviceType::cpu) continue;
    Json whole = encode_device(gpu);
    Json& shown = devices.emplace_back();
    for (const char* key :
         {"id", "name", "serial", "presence", "memory_bytes", "power_limit_watts", "readings"})
      shown[key] = whole[key];
    shown["pci_address"] = whole["pci"]["address"];
    shown["slot"] = whole["pci"]["slot"];
    shown["processes"] = encode_uses(gpu.uses);
  }
  return {{"hostname", inventory.node.hostname},
          {"collected_at", inventory.collected_at},
          {"devices", devices},
          {"findings", encode_findings(inventory.findings)}};
}

}  // namespace gpuinv
