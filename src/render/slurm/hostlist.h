#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuinv {

// "gpu[001-003,007],login": the names in Slurm's short form, sorted.
std::string fold_hostlist(const std::vector<std::string_view>& names);

}  // namespace gpuinv
