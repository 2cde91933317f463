#pragma once

// The one configuration file, which all three programs read, as typed settings.

#include <optional>

#include "config/condor_settings.h"
#include "config/setting.h"
#include "config/slurm_settings.h"
#include "inventory/inventory.h"
#include "inventory/profile.h"
#include "net/endpoint.h"

namespace gpuinv {

struct FileSettings {
  // Still a Setting, so that the agent, which knows the formats, can refuse it by its line.
  std::optional<Setting> format;
  Path path;
  mode_t mode = 0644;
  std::vector<std::string> on_change;
  std::optional<Setting> on_change_setting;
  Duration on_change_timeout = std::chrono::seconds(30);
};

// For each collector's queue.
struct SpoolLimits {
  int max_reports = 1000;
  Bytes max_size = 64 * kMiB;
};

// When the agent scans, where it posts, and which files it writes.
struct AgentSettings {
  Duration interval = std::chrono::minutes(5);
  Duration full_scan_interval = std::chrono::hours(1);
  bool sysfs_only = false;
  Path state_dir = "/var/lib/gpuinv";
  Path run_dir = "/run/gpuinv";
  SpoolLimits spool;
  std::vector<Endpoint> collectors;
  std::vector<FileSettings> files;

  Path last_inventory() const { return run_dir / "inventory.json"; }
};

// A default folder is that of the machine under --sysroot. The site's own is taken as it is.
inline Path folder_under(const Path& sysroot, const Path& folder) {
  const bool is_default = folder == AgentSettings().state_dir || folder == AgentSettings().run_dir;
  return is_default ? sysroot / folder.relative_path() : folder;
}

// Whether it is one line of the form http://HOST... or https://HOST...
bool is_web_address(const std::string& url);

enum class MessageFormat { json, slack, alertmanager };
constexpr auto names_of(MessageFormat) { return enum_names("json", "slack", "alertmanager"); }

// A webhook, Slack channel or Alertmanager that is told of incidents.
struct ReceiverSettings {
  Endpoint endpoint{.timeout = std::chrono::seconds(10), .max_backoff = std::chrono::minutes(1)};
  std::optional<Path> url_file;  // In place of the endpoint's url, which is often a secret.
  MessageFormat format = MessageFormat::json;
  Severity min_severity = Severity::warning;
  Duration group_wait = std::chrono::seconds(5);
};

// The collector's section. Each key but `notify` is also a flag of gpuinv-collector.
struct ServerSettings {
  std::string listen = "127.0.0.1:8790";
  Path db = "gpuinv.db";  // Or a URL of PostgreSQL.
  std::optional<Path> cert_file;
  std::optional<Path> key_file;
  std::optional<Path> client_ca_file;
  std::optional<Path> write_token_file;
  std::optional<Path> read_token_file;
  std::optional<Path> admin_token_file;
  std::optional<std::string> public_url;
  std::vector<ReceiverSettings> notify;
  bool allow_unauthenticated = false;
  Duration stale_after = std::chrono::minutes(20);
  Duration request_timeout = std::chrono::seconds(30);
  std::optional<Duration> keep_inventories;  // Without it, for ever.
};

inline constexpr Duration kShortestServerDuration = std::chrono::seconds(1);

inline bool is_postgresql_url(std::string_view db) {
  return db.starts_with("postgresql://") || db.starts_with("postgres://");
}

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
