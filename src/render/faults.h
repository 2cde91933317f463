#pragma once

#include "inventory/fault.h"

namespace gpuinv {

// A paragraph a fault, those that hold a GPU first. With `now`, each says how long ago it was.
std::string render_faults(std::vector<Fault> faults, std::optional<Time> now);

// A line a fault.
std::string render_faults_briefly(const std::vector<Fault>& faults);

}  // namespace gpuinv
