#pragma once

// The ways to run gpuinv-agent, each in the file of its name. Each gives the exit status, and may
// throw Error.

#include <optional>

#include "config/config.h"

namespace gpuinv {

struct AgentOptions {
  std::optional<Path> config;
  Path sysroot = "/";
};

// Logs the faults that concern only other programs.
Config load_agent_config(const AgentOptions& options);

int run_daemon(const AgentOptions& options);
int run_once(const AgentOptions& options, bool deliver);
int check_config(const AgentOptions& options, bool with_files);
int wait_for_driver(const AgentOptions& options, Duration limit);

}  // namespace gpuinv
