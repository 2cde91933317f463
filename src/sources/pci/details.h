#pragma once

// The parts of the pci probe. `folder` is the function's own under /sys/bus/pci/devices.

#include "sources/pci/source.h"

namespace gpuinv {

// From what the kernel keeps in memory.
void read_amdgpu_identity(const Path& folder, Device& device);

// These can wake a sleeping device, or block on a hung one.
void read_amdgpu_state(const Path& sysroot, const Path& folder, Device& device);
void read_hwmon(const Path& folder, Device& device);

// For each of amdgpu's functions that is awake and responds.
void read_amdgpu_metrics(const Path& bus, std::vector<PciFunction>& functions);

// From NVIDIA's files in /proc/driver/nvidia, which a bug report has too: `version`, and each GPU's
// `information`.
OptionalText parse_nvidia_version(std::string_view text);
void take_nvidia_information(const std::vector<std::string>& lines, Device& device);

// What the drivers of other accelerators tell, for any device that is awake and responds.
void examine_accelerator(const Path& folder, PciFunction& function);

// For drivers that number their chips without saying which is where on the bus.
void find_unmatched_chips(const Path& sysroot, PciReport& report);
extern const HealthRule kUnmatchedChipsRule;

// Whether this is a further PCI function of a chip that is already listed at function 0.
bool is_further_function(const Pci& pci);

}  // namespace gpuinv
