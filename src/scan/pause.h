#pragma once

// While a pause lasts, no probe opens a driver.
//
// There is no race with a probe that is just starting. The probe takes its process name and then
// looks for a pause; `gpuinv pause` starts the pause and then looks for that name. Whichever comes
// second sees the other.

#include "base/files.h"

namespace gpuinv {

// Makes the pause last this much longer. A reboot ends it too, by emptying /run. Both
// throw FileError.
void set_pause(const Path& run_dir, Duration length);
void end_pause(const Path& run_dir);

Duration pause_left(const Path& run_dir);
bool is_paused(const Path& run_dir);

// The probe processes of all gpuinv programs on this node.
std::vector<pid_t> running_probes();
bool is_running_probe(pid_t pid);

}  // namespace gpuinv
