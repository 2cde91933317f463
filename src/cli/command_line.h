#pragma once

#include <string>
#include <vector>

namespace gpuinv {

// Runs the command that the words (without the program's name) ask for, and gives the exit status.
int run_command_line(std::vector<std::string> words);

}  // namespace gpuinv
