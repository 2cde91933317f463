#pragma once

#include "scan/source.h"

namespace gpuinv {

// Who is on the GPUs: AMD's processes, those that have another maker's GPU open, and the owners of
// these and of NVML's. It is apart from NVML's probe so that a directory of users that hangs is not
// taken for a hung driver.
Source processes_source();

}  // namespace gpuinv
