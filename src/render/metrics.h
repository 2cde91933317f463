#pragma once

#include "inventory/inventory.h"

namespace gpuinv {

// Prometheus text, for node_exporter's textfile collector.
std::string print_metrics(const Inventory& inventory);

}  // namespace gpuinv
