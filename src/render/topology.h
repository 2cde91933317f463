#pragma once

#include "inventory/inventory.h"

namespace gpuinv {

// The matrix of links between the devices, with each one's NUMA node and CPUs.
std::string render_topology(const Inventory& inventory);

}  // namespace gpuinv
