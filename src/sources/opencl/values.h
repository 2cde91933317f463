#pragma once

#include "inventory/opencl_properties.h"

namespace gpuinv {

// What a driver's bytes for a property mean. Bytes of the wrong size are unknown.
OpenClValue decode_opencl_bytes(OpenClShape shape, std::span<const OpenClName> names,
                                std::string_view bytes);

}  // namespace gpuinv
