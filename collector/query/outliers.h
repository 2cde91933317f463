#pragma once

// Finds the nodes that differ from most machines of their make and product.

#include "collector/query/fleet.h"
#include "health/outliers.h"

namespace gpuinv::collector {

struct Outlier : Difference {
  const NodeSummary* node = nullptr;
};

// Sorted by host name. A value that a node does not know is no difference.
std::vector<Outlier> find_outliers(const FleetView& fleet);

}  // namespace gpuinv::collector
