#include <algorithm>

#include "health/rules.h"
#include "inventory/vendor_codes.h"

namespace gpuinv {
namespace {

// A probe's failure only matters where it leaves a GPU undescribed.
void check_management(const Inventory& inventory, std::string_view name, std::string_view vendor,
                      Findings& findings) {
  const Probe* probe = find_probe(inventory, name);
  if (probe == nullptr || probe->status == ProbeStatus::ok || probe->status == ProbeStatus::skipped)
    return;
  if (probe->status == ProbeStatus::timeout || probe->status == ProbeStatus::crashed) {
    return add_dead_probe(*probe, {}, findings);
  }
  const bool matters = std::ranges::any_of(inventory.devices, [&](const Device& device) {
    return device.vendor == vendor && device.presence == Presence::unanswered;
  });
  const Software& software = inventory.software;
  if (probe->error_code == nvml::kVersionMismatch) {
    findings.add("driver_mismatch", nullptr,
                 fmt::format("NVIDIA's kernel module is {}, but its library is {}",
                             software.nvidia_driver.value_or("of an unknown version"),
                             software.nvml_library.value_or("of another version")));
  } else if (matters && probe->library.value_or("").find("/stubs/") != std::string::npos) {
    findings
        .add("driver_unreachable", nullptr, *probe->library + " is a stub for linking, not NVML")
        .advice = "Take the stubs folder off the library path.";
  } else if (matters) {
    findings.add(probe->status == ProbeStatus::absent ? "management_missing" : "driver_unreachable",
                 nullptr, describe(*probe));
  }
}

}  // namespace

void add_dead_probe(const Probe& probe, const std::vector<const Device*>& devices,
                    Findings& findings) {
  const char* code = probe.status == ProbeStatus::timeout ? "probe_hung" : "probe_crashed";
  if (devices.empty()) findings.add(code, nullptr, describe(probe));
  for (const Device* device : devices) findings.add(code, device, describe(probe));
}

std::vector<const Device*> answering_gpus(const Inventory& inventory, std::string_view vendor) {
  std::vector<const Device*> devices;
  for (const Device& device : inventory.devices) {
    if (device.type == DeviceType::gpu && device.vendor == vendor &&
        device.presence == Presence::answering) {
      devices.push_back(&device);
    }
  }
  return devices;
}

void check_drivers(const Inventory& inventory, Findings& findings) {
  check_management(inventory, "nvml", "nvidia", findings);
  check_management(inventory, "kfd", "amd", findings);
  for (const char* name : {"host", "pci"}) {
    const Probe* probe = find_probe(inventory, name);
    if (probe != nullptr && has_broken(*probe))
      findings.add("scan_incomplete", nullptr, describe(*probe));
  }
}

}  // namespace gpuinv
