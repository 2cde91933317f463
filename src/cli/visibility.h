#pragma once

#include "render/best.h"

namespace gpuinv {

// Whether this process's CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES and their kin let it use the
// device, or this partition of it.
bool is_visible(const Inventory& inventory, const Candidate& unit);

}  // namespace gpuinv
