#pragma once

#include "inventory/inventory.h"

namespace gpuinv {

// A blank line, then the findings, with equal ones of several devices told once. Those that the
// site ignores come last. Empty if there are none.
std::string render_findings(const Inventory& inventory, bool with_advice = true);

}  // namespace gpuinv
