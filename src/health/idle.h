#pragma once

// Whether a GPU is free: for `check --idle` after a job, and for `test` before it takes the memory.

#include "health/offer.h"
#include "health/policy.h"

namespace gpuinv {

// Whether they are MIG compute instances of one GPU instance.
bool shares_memory(const Partition& one, const Partition& other);

// Any process that can use the unit's memory counts, a server too, and so does memory whose owner
// cannot be seen. A GPU of which neither is known is not taken for idle.
OptionalText why_in_use(const Inventory& inventory, const Unit& unit);

// Raises not_idle for what is left on the devices. Throws Error for a word that names none, unless
// a critical finding may be the reason.
void hold_to_idleness(Inventory& inventory, const IdleDemand& demand);

}  // namespace gpuinv
