#pragma once

#include "inventory/inventory.h"

namespace gpuinv {

// Whether this process's CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES and their kin let it use the
// device, or this partition of it.
bool is_visible(const Inventory& inventory, const Device& device, const Partition* partition);

}  // namespace gpuinv
