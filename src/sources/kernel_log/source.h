#pragma once

#include "scan/source.h"

namespace gpuinv {

// What its report means for the inventory is worked out with the node's memory, by history_source.
Source kernel_log_source();

}  // namespace gpuinv
