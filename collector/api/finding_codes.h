#pragma once

#include <string_view>

namespace gpuinv::collector {

// Whether a node or a collector of this release can raise it.
bool is_finding_code(std::string_view code);

}  // namespace gpuinv::collector
