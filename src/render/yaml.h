#pragma once

#include "base/json.h"

namespace gpuinv {

// The same data as print_json, in readers of YAML 1.1 and of 1.2.
std::string print_yaml(const Json& value);

}  // namespace gpuinv
