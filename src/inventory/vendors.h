#pragma once

#include "inventory/device.h"

namespace gpuinv {

// The inventory's name for a PCI or Khronos vendor id in lower-case hex, if it has one.
OptionalText vendor_name(const OptionalText& vendor_id);

}  // namespace gpuinv
