#pragma once

#include "render/formats.h"

namespace gpuinv {

// The nvidia.com labels of NVIDIA's GPU Feature Discovery. Throws Error where NVML did not answer.
Rendered render_gfd(const Inventory& inventory, MigStrategy strategy);

}  // namespace gpuinv
