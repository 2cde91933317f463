#pragma once

#include "sources/tester.h"

namespace gpuinv {

// Through the device's own ICD, so that no other vendor's driver is started.
extern const BackEnd kOpenClBackEnd;

}  // namespace gpuinv
