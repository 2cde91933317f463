#pragma once

// The CUDA attributes and OpenCL properties are most of an inventory, and of the time it takes.

#include "base/json.h"

namespace gpuinv::collector {

// Drops those that equal the first device's. The schema judges each by its name and value alone, so
// the rest is valid exactly if the whole was. Takes any JSON.
void drop_repeated_properties(Json& json);

// Drops all that no query needs, from a valid inventory.
void drop_unused_properties(Json& json);

}  // namespace gpuinv::collector
