#pragma once

// The one configuration file, which all three programs read, as typed settings.

#include <optional>

#include "config/agent_settings.h"
#include "config/condor_settings.h"
#include "config/server_settings.h"
#include "config/setting.h"
#include "config/slurm_settings.h"
#include "inventory/fault.h"
#include "inventory/profile.h"

namespace gpuinv {

inline constexpr std::string_view kDefaultConfigFile = "/etc/gpuinv/config.yaml";

struct FaultSettings {
  std::map<int, Severity> xid_severities;
  std::map<int, Severity> sxid_severities;
  bool remember_cards = true;
  bool share_processes = true;

  Severity severity_of(const Fault& fault) const {
    const auto& table = fault.kind == FaultKind::sxid ? sxid_severities : xid_severities;
    const auto own = fault.code ? table.find(*fault.code) : table.end();
    return own != table.end() ? own->second : fault.severity;
  }
};

struct RepairSettings {
  Portion at_once{.thousandths = 50};
  Duration settle = std::chrono::minutes(10);  // After a boot, links train and services start.
  Duration test = std::chrono::minutes(5);
  Duration deadline = std::chrono::hours(1);  // For each step, beyond the length that it is given.
  int attempts = 2;                           // Repairs of one card in 30 days.
  std::optional<std::string> command;         // For the shell, in place of `scontrol reboot`.
};

enum class MigStrategy { none, single, mixed };
constexpr auto names_of(MigStrategy) { return enum_names("none", "single", "mixed"); }

struct KubernetesSettings {
  bool gfd = false;  // GPU Feature Discovery's labels in place of ours.
  MigStrategy mig_strategy = MigStrategy::none;
  std::optional<Duration> expire_after;
  Portion taint_at_most = kDefaultBrake;
};

struct Config {
  std::optional<std::string> node_name;
  std::map<std::string, std::string, std::less<>> labels;
  std::optional<int> expect_gpus;
  std::optional<Path> expect;
  std::vector<std::string> ignore;
  std::vector<std::string> exclude;
  std::vector<Profile> profiles;
  Duration timeout = std::chrono::seconds(30);
  bool wake = false;
  FaultSettings faults;
  SlurmSettings slurm;
  RepairSettings repair;
  CondorSettings condor{.properties = true};
  KubernetesSettings kubernetes;
  AgentSettings agent;
  ServerSettings server;
  std::string judging_digest;  // It changes when the collector would judge a report differently.
  std::vector<std::string> warnings;  // Faults that do not concern the program that read it.
  std::vector<std::string> mistakes;  // For ConfigUser::judge: those that would stop a command.
};

// A fault in the keys of another program is only a warning. `all` is for --check-config. `judge`
// is a command that must reach a verdict whatever the mistakes, so it goes by all the other keys.
enum class ConfigUser { command, judge, agent, collector, all };

// Says what is wrong with an entry of `ignore`, if anything is.
using CodeCheck = std::optional<std::string> (*)(std::string_view code);

// The file and its drop-ins. Without one, the default is read if it exists. Throws Error, which is
// a ConfigError where there may be several faults.
Config load_config(const std::optional<Path>& file, ConfigUser user, CodeCheck check_code);

}  // namespace gpuinv
