#pragma once

#include "inventory/device.h"

namespace gpuinv {

// The inventory's name for a PCI or Khronos vendor id in lower-case hex, if it has one.
Text vendor_name(const Text& vendor_id);

}  // namespace gpuinv
