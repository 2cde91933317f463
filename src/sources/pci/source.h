#pragma once

// The pci source: the accelerators on the bus, found without any vendor's library.

#include "inventory/field.h"
#include "inventory/inventory.h"
#include "inventory/vendors.h"
#include "scan/source.h"
#include "scan/sysfs.h"

namespace gpuinv {

struct PciFunction {
  Device device;               // The probe always sets its `pci`.
  OptionalText role;           // Set for what looks like a GPU and is none.
  OptionalText database_name;  // From pci.ids.
  bool asleep = false;
  std::optional<bool> responding;
  Access access = Access::unknown;
  std::optional<PciAddress> physical_function;  // Set for an SR-IOV virtual function.
  std::optional<Presence> presence;             // Where its driver says so in sysfs.
  OptionalText presence_detail;
};

void fields(Is<PciFunction> auto& function, auto&& field) {
  field("device", function.device);
  field("role", function.role);
  field("database_name", function.database_name);
  field("asleep", function.asleep);
  field("responding", function.responding);
  field("access", function.access);
  field("physical_function", function.physical_function);
  field("presence", function.presence);
  field("presence_detail", function.presence_detail);
}

struct PciReport {
  std::vector<PciFunction> functions;
  std::vector<UnmatchedChip> unmatched_chips;
  OptionalText nvidia_driver;
  OptionalText amdgpu_driver;
  Access nvidia_control = Access::unknown;
};

void fields(Is<PciReport> auto& report, auto&& field) {
  field("functions", report.functions);
  field("unmatched_chips", report.unmatched_chips);
  field("nvidia_driver", report.nvidia_driver);
  field("amdgpu_driver", report.amdgpu_driver);
  field("nvidia_control", report.nvidia_control);
}

// Publishes what cannot block or wake a device first, so that the other probes can start on that.
void probe_pci(Progress<PciReport>& progress, const ProbeContext& context);

Source pci_source();

// Why a vendor's libraries must not be started, by what is on the bus.
OptionalText why_spare(const Capture& capture, const Vendor& vendor);

}  // namespace gpuinv
