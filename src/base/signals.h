#pragma once

#include <vector>

#include "base/descriptor.h"

namespace gpuinv {

// Blocks these signals in this thread and its later ones. The descriptor is readable while one of
// them waits. Throws Error.
Descriptor take_over_signals(const std::vector<int>& signals);

}  // namespace gpuinv
