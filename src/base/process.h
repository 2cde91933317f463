#pragma once

// Starting child processes, reading their output without blocking, and waiting for signals.

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace gpuinv {

// The first thing in main(). A standard stream that the caller closed gets /dev/null, so that no
// file opened later takes its place. Writing a result to a closed standard output still fails.
void occupy_standard_streams();

// Empty where it is not set.
std::string environment_variable(const char* name);

struct Pipe {
  Descriptor read_end;  // Reading it never blocks.
  Descriptor write_end;
};

// Throws FileError.
Pipe make_pipe();

// All that is in the pipe now and no more, so that an endless writer holds nobody up. The
// descriptor is closed once its writers have gone.
std::string read_available(Descriptor& pipe);

// The file that spawn() would execute, if there is one.
std::optional<std::string> find_program(const std::string& name);

inline constexpr int kExtraDescriptor = 3;

struct SpawnOptions {
  std::string program;                                  // Looked up in PATH.
  std::vector<std::string> arguments;                   // The first is the name that it sees.
  std::optional<std::vector<std::string>> environment;  // NAME=VALUE. Without it, ours.
  int output = -1;                                      // Its standard output and error.
  int extra = -1;                                       // Its kExtraDescriptor.
};

// In a process group of its own, with no input and every signal at its default. Throws FileError.
pid_t spawn(SpawnOptions options);

// Blocks these signals in this thread and its later ones. The descriptor is readable while one of
// them waits. Throws Error.
Descriptor take_over_signals(const std::vector<int>& signals);

}  // namespace gpuinv
