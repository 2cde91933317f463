#pragma once

#include "config/config.h"

namespace gpuinv::collector {

// Runs the collector until SIGTERM or SIGINT. Throws Error where it cannot start.
void serve(const Config& config);

}  // namespace gpuinv::collector
