#pragma once

#include "inventory/inventory.h"
#include "render/metrics_text.h"

namespace gpuinv {

void add_fault_metrics(MetricsText& out, const Inventory& inventory);

}  // namespace gpuinv
