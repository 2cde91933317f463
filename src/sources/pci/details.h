#pragma once

// The parts of the pci probe. `folder` is the function's own under /sys/bus/pci/devices.

#include "base/files.h"
#include "inventory/device.h"

namespace gpuinv {

// From what the kernel keeps in memory.
void read_pcie_errors(const Path& folder, Device& device);
void read_amdgpu_identity(const Path& folder, Device& device);

// These two can wake a sleeping device, or block on a hung one.
void read_amdgpu_state(const Path& folder, Device& device);
void read_nvidia_procfs(const Path& sysroot, Device& device);

// The version in /proc/driver/nvidia/version.
OptionalText parse_nvidia_version(std::string_view text);

// "VENDOR DEVICE" from the text of pci.ids, if it lists the device.
OptionalText find_in_pci_ids(std::string_view database, std::string_view vendor_id,
                             std::string_view device_id);

}  // namespace gpuinv
