#pragma once

#include <optional>

#include "config/agent_settings.h"
#include "config/condor_settings.h"
#include "config/fault_settings.h"
#include "config/kubernetes_settings.h"
#include "config/server_settings.h"
#include "config/setting.h"
#include "config/slurm_settings.h"

namespace gpuinv {

inline constexpr std::string_view kDefaultConfigFile = "/etc/gpuinv/config.yaml";

// The one configuration file, which all three programs read.
struct Config {
  std::optional<std::string> node_name;
  std::map<std::string, std::string, std::less<>> labels;
  std::optional<int> expect_gpus;
  std::optional<Path> expect;
  std::vector<std::string> ignore;
  std::vector<std::string> exclude;
  Duration timeout = std::chrono::seconds(30);
  bool wake = false;
  FaultSettings faults;
  SlurmSettings slurm;
  CondorSettings condor{.properties = true};
  KubernetesSettings kubernetes;
  AgentSettings agent;
  ServerSettings server;
};

// Says what is wrong with an entry of `ignore`, if anything is.
using CodeCheck = std::optional<std::string> (*)(std::string_view code);

// Without a file, the default one is read if it exists. Throws Error.
Config load_config(const std::optional<Path>& file, CodeCheck check_code = nullptr);

}  // namespace gpuinv
