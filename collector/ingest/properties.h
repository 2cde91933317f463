#pragma once

// The CUDA attributes and OpenCL properties are most of an inventory, and of the time it takes.

#include "base/json.h"

namespace gpuinv::collector {

// As parse_json, but without those that a device has just as the one before has them. The schema
// judges each by its name and value alone, so the rest is valid exactly if the whole is.
Json parse_without_repeated_properties(std::string_view text);

// Drops all that no query needs, from a valid inventory.
void drop_unused_properties(Json& json);

}  // namespace gpuinv::collector
