#pragma once

// A probe's process, which is this program executed anew: its start, and how others find it.

#include "scan/source.h"

namespace gpuinv {

// The arguments with which this program becomes a probe. `deadline` is a time since boot.
std::vector<std::string> probe_arguments(const ProbeName& name, const ProbeContext& context,
                                         Duration deadline);

// For main(), before all else. In a process that was started as one of these sources' probes, this
// runs the probe and exits; in any other it returns.
void run_if_probe(int argc, char** argv, Sources sources);

// What every child does first: it sets its process name, and closes what it has inherited.
void leave_the_caller_alone();

// A probe of this name that has outlived its deadline. Any user can pose as one, so only those of
// root, of this user and of the agent's count.
std::optional<pid_t> find_stuck(const ProbeName& name, const ProbeContext& context);

}  // namespace gpuinv
