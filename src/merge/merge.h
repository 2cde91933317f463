#pragma once

#include "scan/reports.h"

namespace gpuinv {

// One record for each physical device. A pure function; states and findings are health's job.
Inventory merge(const Capture& capture);

}  // namespace gpuinv
