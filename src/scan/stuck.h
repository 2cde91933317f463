#pragma once

// A probe that is stuck inside a driver cannot be killed, and every scan would add one more. So
// each probe holds a lock that tells its name and deadline to all gpuinv programs, for as long as
// it lives. The lock is on one byte of /sys, which every user can open and nothing else locks.

#include "base/descriptor.h"
#include "scan/source.h"

namespace gpuinv {

// For the probe itself. `deadline` is the time since boot by which it will have been killed.
Descriptor mark_as_running(const ProbeName& name, const Path& sysroot, Duration deadline);

// A probe of this name that has outlived its deadline. Any user can take such a lock, so only those
// of root, of this user and of the agent's count.
std::optional<pid_t> find_stuck(const ProbeName& name, const ProbeContext& context);

}  // namespace gpuinv
