#pragma once

// How people name a device.

#include "inventory/device.h"

namespace gpuinv {

// By its PCI address, with or without the domain, or by the start of its or a partition's id.
bool is_named_by(const Device& device, const std::string& word);

// The position of the one device that a command's operand means. Throws Error.
std::size_t select_device(const std::vector<Device>& devices, const std::string& word);

}  // namespace gpuinv
