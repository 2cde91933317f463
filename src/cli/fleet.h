#pragma once

#include <string>
#include <vector>

namespace gpuinv {

// Becomes gpuinv-fleet, from beside this program or from PATH. It returns only if there is none.
void become_fleet_program(std::vector<std::string> words);

}  // namespace gpuinv
