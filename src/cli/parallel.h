#pragma once

#include <functional>

namespace gpuinv {

// Calls `work` with each number below `count`, on all cores. It must not throw.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace gpuinv
