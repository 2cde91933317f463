#pragma once

#include "sources/tester.h"

namespace gpuinv {

// Through the driver alone, which compiles the PTX that is built into this program.
extern const BackEnd kCudaBackEnd;

}  // namespace gpuinv
