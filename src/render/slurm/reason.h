#pragma once

#include "inventory/inventory.h"

namespace gpuinv {

// A drain reason for the critical findings, if there are any. Its first 20 columns, which are all
// that `sinfo -R` shows, have the GPU and the code. It ends in "[gpuinv: software]" where software
// is to blame for them all, and otherwise in "[gpuinv]".
OptionalText drain_reason(const Inventory& inventory);

}  // namespace gpuinv
