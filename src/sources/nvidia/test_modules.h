#pragma once

// Chooses the PTX that does each kind of work on a given GPU and driver.

#include "sources/tester.h"

namespace gpuinv {

struct CudaPlatform {
  int capability = 0;  // 89 for compute capability 8.9.
  int driver = 0;      // 12040 for a driver of CUDA 12.4.
};

// Says what this GPU or its driver lacks, if it cannot do this kind of work.
OptionalText why_no_kernel(TestName kind, CudaPlatform platform);

// The module with the memory's kernels and all others that need no tensor cores.
std::string common_module();

// The module whose one kernel is named after this kind. Nothing if the common module has it.
OptionalText tensor_module(TestName kind, CudaPlatform platform);

}  // namespace gpuinv
