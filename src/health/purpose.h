#pragma once

// Which devices are there for jobs. The others are listed, but never judged or offered.

#include "health/policy.h"

namespace gpuinv {

// The processor's own graphics, a display card or a legacy card, by what the bus and drivers say.
OptionalText why_not_for_jobs(const Inventory& inventory, const Device& device);

// The GPUs that an expected number is held against: all but those.
int count_compute_gpus(const Inventory& inventory);

// Gives each such device, and each that is excluded, one finding in the place of all its others.
void set_aside_by_purpose(Inventory& inventory, const Policy& policy);

// Whether that has happened to it.
bool is_exempt(const Inventory& inventory, const Device& device);

}  // namespace gpuinv
