#pragma once

#include "inventory/inventory.h"

namespace gpuinv {

// The configuration that says that nodes must be as this one is.
std::string render_profile(const Inventory& inventory, const OptionalText& name,
                           const OptionalText& nodes);

}  // namespace gpuinv
