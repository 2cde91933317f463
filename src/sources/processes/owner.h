#pragma once

#include "base/files.h"
#include "inventory/device.h"

namespace gpuinv {

// Fills in a process's name, user and job from /proc, as far as it is there to be asked. One that
// started after `by_uptime_ms` has only inherited the pid, and is left alone.
void find_owner(const Path& sysroot, GpuProcess& process,
                std::optional<std::int64_t> by_uptime_ms = std::nullopt);

}  // namespace gpuinv
