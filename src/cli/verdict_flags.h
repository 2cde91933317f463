#pragma once

// For the commands that exit with a verdict.

#include <CLI/CLI.hpp>

#include "health/verdict.h"

namespace gpuinv {

inline void add_fail_on(CLI::App& command, std::string& fail_on) {
  command
      .add_option("--fail-on", fail_on,
                  "With critical, exit 0 for a warning and where nothing is known")
      ->check(CLI::IsMember({"warning", "critical"}));
}

inline int exit_status_of(NodeStatus status, std::string_view fail_on) {
  return fail_on == "critical" && status != NodeStatus::critical ? 0 : static_cast<int>(status);
}

}  // namespace gpuinv
