#pragma once

#include "health/policy.h"

namespace gpuinv {

// Raises not_idle for what is left on the devices. Throws Error for a word that names none, unless
// a critical finding may be the reason.
void hold_to_idleness(Inventory& inventory, const IdleDemand& demand);

}  // namespace gpuinv
