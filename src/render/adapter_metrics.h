#pragma once

#include "inventory/inventory.h"
#include "render/metrics_text.h"

namespace gpuinv {

// Nothing for a node without adapters.
void add_adapter_metrics(MetricsText& out, const Inventory& inventory);

}  // namespace gpuinv
