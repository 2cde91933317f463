#include <algorithm>

#include "health/common_rules.h"
#include "inventory/vendors.h"

namespace gpuinv {
namespace {

constexpr FindingKind kProbeHung{"probe_hung", Severity::critical, Effect::degrades,
                                 "Run `gpuinv faults`, and look for blocked tasks in the kernel "
                                 "log. A hung driver needs a reboot.",
                                 Basis::inferred};
constexpr FindingKind kProbeCrashed{"probe_crashed", Severity::critical, Effect::degrades,
                                    "Reinstall the driver and its libraries.", Basis::inferred};
constexpr FindingKind kDriverUnreachable{"driver_unreachable", Severity::critical, Effect::none,
                                         "Run the vendor's own tool as root. If that works, this "
                                         "user or service lacks the device files.",
                                         Basis::inferred};
constexpr FindingKind kManagementMissing{"management_missing", Severity::warning, Effect::none,
                                         "Install the part of the driver that the message names."};
constexpr FindingKind kScanIncomplete{
    "scan_incomplete", Severity::warning, Effect::none,
    "Read the kernel log for a device or file system that blocks reads of /sys and /proc."};

// A manager's failure only matters where it leaves a GPU undescribed.
void check_manager(const Inventory& inventory, const Vendor& vendor, Findings& findings) {
  const Manager& manager = *vendor.manager;
  const Probe* probe = find_probe(inventory, manager.probe);
  if (probe == nullptr) return;
  if (has_died(*probe)) {
    std::vector<const Device*> last_asked;
    const Device* device = probe->stopped_at ? device_at(inventory, *probe->stopped_at) : nullptr;
    if (device != nullptr && !is_set_aside(*device)) last_asked.push_back(device);
    return add_dead_probe(*probe, last_asked, findings);
  }
  if (probe->status != ProbeStatus::failed && probe->status != ProbeStatus::absent) return;
  if (manager.explained_code && probe->error_code == manager.explained_code) return;
  const bool matters = std::ranges::any_of(inventory.devices, [&](const Device& device) {
    return device.vendor == vendor.name && device.presence == Presence::unanswered &&
           !is_set_aside(device);
  });
  // Without the bus, as in a dump, nothing shows that there is no such GPU.
  if (!matters && find_probe(inventory, kPciProbe) != nullptr) return;
  if (probe->library.value_or("").find("/stubs/") != std::string::npos) {
    Finding& finding = findings.add(
        kDriverUnreachable, nullptr,
        fmt::format("{} is a stub for linking, not {}", *probe->library, manager.title));
    finding.advice = "Take the stubs folder off the library path.";
    finding.blame = Blame::software;
  } else {
    Finding& finding =
        findings.add(probe->status == ProbeStatus::absent ? kManagementMissing : kDriverUnreachable,
                     nullptr, describe(*probe));
    if (probe->error_code && probe->error_code == manager.not_loaded_code)
      finding.blame = Blame::software;
  }
}

void check_probes(const Inventory& inventory, Findings& findings) {
  for (const Vendor& vendor : vendors()) {
    if (vendor.manager) check_manager(inventory, vendor, findings);
  }
  for (const ProbeName& name : {kHostProbe, kPciProbe}) {
    const Probe* probe = find_probe(inventory, name);
    if (probe != nullptr && has_broken(*probe) && probe->status != ProbeStatus::unfinished) {
      findings.add(kScanIncomplete, nullptr, describe(*probe));
    }
  }
}

}  // namespace

const HealthRule kProbesRule{
    check_probes,
    {&kProbeHung, &kProbeCrashed, &kDriverUnreachable, &kManagementMissing, &kScanIncomplete}};

bool has_died(const Probe& probe) {
  return probe.status == ProbeStatus::timeout || probe.status == ProbeStatus::crashed;
}

void add_dead_probe(const Probe& probe, const std::vector<const Device*>& devices,
                    Findings& findings) {
  const FindingKind& kind = probe.status == ProbeStatus::timeout ? kProbeHung : kProbeCrashed;
  if (devices.empty()) findings.add(kind, nullptr, describe(probe));
  for (const Device* device : devices) findings.add(kind, device, describe(probe));
}

}  // namespace gpuinv
