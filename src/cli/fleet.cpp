#include "cli/fleet.h"

#include <unistd.h>

#include "cli/command.h"

namespace gpuinv {

void become_fleet_program(std::vector<std::string> words) {
  words.front() = "gpuinv-fleet";
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::error_code unknown;
  const Path beside =
      std::filesystem::read_symlink("/proc/self/exe", unknown).replace_filename(words.front());
  if (!unknown) execv(beside.c_str(), arguments.data());
  execvp(arguments.front(), arguments.data());
}

// It is a program of its own, so that this one needs no libcurl.
Action declare_fleet(CLI::App& command) {
  command.prefix_command()->fallthrough(false);
  return [](Session&) -> int {
    throw Error("cannot run gpuinv-fleet; it comes with the package gpuinv-agent");
  };
}

}  // namespace gpuinv
