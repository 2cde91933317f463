#pragma once

// The agent as a service, and the flags that it shares with the runs that end by themselves.

#include "config/config.h"

namespace gpuinv {

struct AgentOptions {
  std::optional<Path> config;
  Path sysroot = "/";
  std::string node_name;  // Unless empty, it overrides the configuration's.
  std::string listen;     // For /metrics and /healthz, unless empty.
  bool kubernetes = false;
  bool taint = false;
  Path service_account = "/var/run/secrets/kubernetes.io/serviceaccount";
};

// Logs the faults that concern only other programs.
Config load_agent_config(const AgentOptions& options);

// Runs until SIGTERM, and gives the exit status. Throws Error if it cannot start.
int run_daemon(const AgentOptions& options);

}  // namespace gpuinv
