#pragma once

// A driver that is denied descriptors, memory or threads fails in the same ways as a sick one. Such
// a failure is ours, and must never read as the node's.

#include "inventory/device.h"

namespace gpuinv {

// A limit on this process that may well be why a probe failed or crashed.
OptionalText tight_limit();

// Whether this process can open so many more files.
bool has_descriptors_left(int count);

}  // namespace gpuinv
