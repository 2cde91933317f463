#pragma once

#include "script.h"

namespace fake {

// Plays "cuda.DEVICE.WHAT" for the visible device with this ordinal.
Reply ask_cuda(int device, const std::string& what, int if_missing = 1);

}  // namespace fake
