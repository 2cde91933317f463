#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/units.h"

namespace gpuinv {

// Runs on_change commands: without a shell, each in a process group of its own.
class CommandRunner {
 public:
  // Throws Error, with the end of what the command printed, unless it exits with 0. At the time
  // limit, or once `cancel` is readable, its group is killed.
  void run(std::vector<std::string> command, Duration limit, int cancel);

  // Collects killed commands, which run() does not wait for.
  void reap();

 private:
  std::vector<pid_t> killed_;
};

}  // namespace gpuinv
