#pragma once

#include "config/config.h"
#include "health/health.h"
#include "inventory/document.h"
#include "scan/reports.h"

namespace gpuinv {

// An `expect` file that cannot be read throws Error.
Policy policy_of(const Config& config);

// From raw reports to the finished inventory: merged, named as configured, and assessed.
// An `expect` file that cannot be read throws Error.
Document survey(const Capture& capture, const Config& config);

}  // namespace gpuinv
