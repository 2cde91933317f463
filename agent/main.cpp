#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/sinks/systemd_sink.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/daemon.h"
#include "agent/kubernetes/publisher.h"
#include "agent/log.h"
#include "base/help.h"
#include "base/process.h"
#include "base/text.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"
#include "net/client.h"
#include "scan/child.h"
#include "scan/library.h"
#include "sources/registry.h"
#include "sources/survey.h"

namespace gpuinv {
namespace {

bool stderr_is_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status {};
  return stream != nullptr && fstat(STDERR_FILENO, &status) == 0 &&
         stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

// To the journal where standard error leads there, else to standard error.
void start_logging(bool verbose) {
  spdlog::sink_ptr sink = std::make_shared<spdlog::sinks::stderr_sink_mt>();
  if (stderr_is_journal()) sink = std::make_shared<spdlog::sinks::systemd_sink_mt>();
  spdlog::set_default_logger(std::make_shared<spdlog::logger>("gpuinv-agent", sink));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%SZ %l: %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(verbose ? spdlog::level::debug : spdlog::level::info);
}

std::string why_not_a_duration(const std::string& text) {
  try {
    parse_duration(text);
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

std::string why_not_a_node_name(const std::string& name) {
  constexpr std::size_t kLongest = 255;
  return name.size() > kLongest || one_line(name) != name
             ? "must be one line of up to 255 characters"
             : "";
}

void check_collector_url(const Endpoint& collector) {
  constexpr std::string_view kHint = "gpuinv-collector takes reports at /api/v1/inventories";
  const std::string path = path_of(collector);
  if (path.empty()) throw Error("{}has no path; {}", collector.url_place, kHint);
  if (path == "/") spdlog::warn("{} has only / for a path; {}", label_of(collector), kHint);
}

void check_named_files(const Config& config, ConfigFaults& faults) {
  if (config.expect) faults.attempt([&] { read_document(*config.expect); });
  for (const Endpoint& collector : config.agent.collectors) {
    // A systemd credential exists only inside the unit, so only token files are checked.
    if (collector.token_file) faults.attempt([&] { read_token(collector); });
    for (const auto& file : {collector.ca_file, collector.cert_file, collector.key_file}) {
      faults.attempt([&] {
        if (file && access(file->c_str(), R_OK) != 0) throw FileError("read", *file, errno);
      });
    }
  }
  for (const FileSettings& file : config.agent.files) {
    if (file.on_change.empty() || find_program(file.on_change.front())) continue;
    faults.attempt([&] {
      file.on_change_setting.value().refuse(fmt::format("there is no program '{}' that can be run",
                                                        one_line(file.on_change.front())));
    });
  }
}

OptionalText why_not_ready(const Inventory& inventory) {
  if (OptionalText blind = why_blind(inventory)) return blind;
  for (const Device& device : inventory.devices) {
    if (device.presence == Presence::unclaimed && !is_set_aside(device))
      return "no driver has claimed " + place_of(device);
  }
  // On NVSwitch nodes the runtime fails until Fabric Manager has set the fabric up.
  for (const Vendor& vendor : vendors()) {
    if (!vendor.runtime || !vendor.manager || !probe_is_ok(inventory, vendor.manager->probe))
      continue;
    if (auto cause = why_broken(inventory, *vendor.runtime)) return cause;
  }
  return std::nullopt;
}

int run_once(const AgentOptions& options, bool deliver) {
  const Signals signals(EXIT_FAILURE);
  Config config = load_agent_config(options);
  if (!deliver) config.agent.collectors.clear();
  std::optional<kubernetes::Publisher> publisher;
  if (options.kubernetes) publisher.emplace(options, signals.stop_descriptor());
  std::optional<kubernetes::News> news;
  Agent agent(options.sysroot, signals.stop_descriptor(), [&](const Document& document) {
    if (publisher) news = kubernetes::news_of(document, agent.config());
  });
  agent.configure(std::move(config));
  const bool written = agent.scan_and_publish();
  const bool delivered = agent.outbox().deliver_once(signals.stop_descriptor());
  const bool published = !publisher || (news && !publisher->publish(*news));
  return written && delivered && published ? EXIT_SUCCESS : EXIT_FAILURE;
}

int check_config(const AgentOptions& options, bool with_files) {
  const Config config = load_node_config(options.config, ConfigUser::all);
  ConfigFaults faults;
  for (const FileSettings& file : config.agent.files) {
    faults.attempt([&] { Output(file, config.agent.state_dir); });
  }
  for (const Endpoint& collector : config.agent.collectors) {
    faults.attempt([&] { check_collector_url(collector); });
  }
  if (with_files) check_named_files(config, faults);
  faults.throw_if_any();
  fmt::print("The configuration is valid: {} and {}.\n",
             count_of(config.agent.collectors.size(), "collector"),
             count_of(config.agent.files.size(), "file"));
  return EXIT_SUCCESS;
}

// NVIDIA's libraries load the kernel modules and make the device nodes when root first uses them,
// so asking is all that it takes.
int wait_for_driver(const AgentOptions& options, Duration limit) {
  const Signals signals(EXIT_FAILURE);
  Config config = load_agent_config(options);
  if (config.agent.sysfs_only) return EXIT_SUCCESS;
  Scanner scanner(all_sources());
  const auto deadline = Steady::now() + limit;
  Trouble waiting;
  do {
    const auto left = std::chrono::ceil<Duration>(deadline - Steady::now());
    config.timeout = std::min(config.timeout, std::max(left, Duration(5000)));
    // An audit would leave its results in a run folder of root's, which the agent cannot write.
    ScanOptions scan = scan_options(config, options.sysroot, need::kAll.without(need::kAudit));
    scan.cancel_descriptor = signals.stop_descriptor();
    const Document document = survey(scanner.scan(scan), config, {.exclude = config.exclude});
    const OptionalText cause = why_not_ready(document.inventory);
    if (!cause) {
      waiting.clear("the driver answers");
      return EXIT_SUCCESS;
    }
    waiting.report("waiting for the driver: " + one_line(*cause));
    wait_for_any({signals.stop_descriptor()}, std::min(deadline, Steady::now() + Duration(2000)));
  } while (!signals.stopping() && Steady::now() < deadline);
  if (signals.stopping()) throw Error("stopped while waiting for the driver");
  throw Error("the driver was not ready within {}", format_duration(limit));
}

int run(int argc, char** argv) {
  AgentOptions options;
  std::string config;
  std::string wait;
  std::string driver_root;
  std::string release;
  bool verbose = false;
  CLI::App app("Keeps this node's GPU inventory current, in files and at collectors.",
               "gpuinv-agent");
  use_plain_help(app, "gpuinv-agent");
  const auto* named =
      app.add_option("--config", config, "Read this file, not /etc/gpuinv/config.yaml")
          ->type_name("FILE");
  auto* once = app.add_flag("--once")->description(
      "Scan, write and deliver once; exit 1 unless all of that succeeded");
  auto* files_only = app.add_flag("--files-only")
                         ->description("With --once: leave the collectors out")
                         ->needs(once);
  auto* check = app.add_flag("--check-config")
                    ->description("Check the configuration and exit")
                    ->excludes(once);
  const auto* skip_files =
      app.add_flag("--skip-files")
          ->description("With --check-config: do not look for the files and programs that it names")
          ->needs(check);
  auto* waits =
      app.add_option("--wait-for-driver", wait,
                     "Wait this long at most for the GPUs to answer, and exit; as root, that "
                     "also makes their device nodes")
          ->type_name("DURATION")
          ->check(why_not_a_duration)
          ->excludes(once, check);
  app.add_option("--sysroot", options.sysroot, "Read /sys, /proc and /dev under this folder")
      ->type_name("DIR")
      ->check(CLI::ExistingDirectory.description(""));
  app.add_option("--driver-root", driver_root,
                 "Look for NVIDIA's libraries under these roots first, with colons between")
      ->type_name("DIRS");
  app.add_option("--node-name", options.node_name, "Call this node so, whatever its host name")
      ->type_name("NAME")
      ->envname("GPUINV_NODE_NAME")
      ->check(why_not_a_node_name);
  app.add_option("--listen", options.listen, "Serve /metrics and /healthz at this address")
      ->type_name("HOST:PORT")
      ->excludes(once, waits);
  auto* kubernetes = app.add_flag("--kubernetes", options.kubernetes,
                                  "Keep labels, a condition and Events on this pod's Node")
                         ->excludes(files_only);
  app.add_flag("--taint", options.taint,
               "With --kubernetes: taint the Node while its verdict is critical")
      ->needs(kubernetes);
  const auto* cleans =
      app.add_option("--clean-up", release,
                     "With --kubernetes: take what this Helm release wrote off all Nodes, and exit")
          ->type_name("NAMESPACE/RELEASE")
          ->needs(kubernetes)
          ->excludes(once, check, waits);
  app.add_option("--service-account", options.service_account,
                 "With --kubernetes: the folder of token and ca.crt, if not a pod's usual one")
      ->type_name("DIR")
      ->needs(kubernetes);
  app.add_flag("--verbose", verbose, "Also log each scan and delivery");
  app.footer("SIGHUP reloads the configuration, SIGUSR1 scans now, and SIGTERM stops.");
  if (const auto status = parse_or_explain(app, argc, argv)) return *status;
  if (*named) options.config = config;

  if (!driver_root.empty()) setenv(kDriverRootVariable, driver_root.c_str(), 1);

  start_logging(verbose);
  if (*check) return check_config(options, !*skip_files);
  if (*waits) return wait_for_driver(options, parse_duration(wait));
  start_http();
  if (*cleans) return gpuinv::kubernetes::clean_up_nodes(options, release);
  return *once ? run_once(options, !*files_only) : run_daemon(options);
}

}  // namespace
}  // namespace gpuinv

int main(int argc, char** argv) {
  gpuinv::occupy_standard_streams();
  gpuinv::run_if_probe(argc, argv, gpuinv::all_sources());
  try {
    return gpuinv::run(argc, argv);
  } catch (const std::exception& error) {
    for (const std::string& line : gpuinv::lines_of(error))
      fmt::print(stderr, "gpuinv-agent: {}\n", line);
    return EXIT_FAILURE;
  }
}
