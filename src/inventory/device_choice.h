#pragma once

// How people name a device.

#include "inventory/device.h"

namespace gpuinv {

// By its PCI address, with or without the domain, or by its or a partition's device file or id, of
// which the start will do.
bool is_named_by(const Device& device, const std::string& word);

// The position of the one device that a command's operand means. Throws Error.
std::size_t select_device(const std::vector<Device>& devices, const std::string& word);

}  // namespace gpuinv
