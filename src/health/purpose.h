#pragma once

// Which devices are there for jobs. The others are listed, but never judged or offered.

#include "health/policy.h"

namespace gpuinv {

// The number of GPUs that are for jobs, which an expected number is compared with.
int count_compute_gpus(const Inventory& inventory);

// Gives each device that is excluded or not for jobs one finding, which replaces all its others.
void set_aside_by_purpose(Inventory& inventory, const Policy& policy);

// Whether set_aside_by_purpose has set the device aside.
bool is_exempt(const Inventory& inventory, const Device& device);

}  // namespace gpuinv
