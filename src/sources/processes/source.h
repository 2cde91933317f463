#pragma once

#include "scan/source.h"

namespace gpuinv {

// Who is on the GPUs: AMD's processes, and the owners of those and of NVML's. It is apart from
// NVML's probe so that a directory of users that hangs is not taken for a hung driver.
Source processes_source();

}  // namespace gpuinv
