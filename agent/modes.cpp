#include "agent/modes.h"

#include "agent/agent.h"
#include "agent/kubernetes/publisher.h"
#include "agent/signals.h"
#include "base/process.h"
#include "base/text.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"
#include "net/client.h"
#include "sources/host/kernel.h"
#include "sources/registry.h"
#include "sources/survey.h"

namespace gpuinv {
namespace {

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
    if (device.presence == Presence::unclaimed) return "no driver has claimed " + place_of(device);
  }
  // On NVSwitch nodes the runtime fails until Fabric Manager has set the fabric up.
  for (const Vendor& vendor : vendors()) {
    if (!vendor.runtime || !vendor.manager || !probe_is_ok(inventory, vendor.manager->probe))
      continue;
    if (auto cause = why_broken(inventory, *vendor.runtime)) return cause;
  }
  return std::nullopt;
}

}  // namespace

Config load_agent_config(const AgentOptions& options) {
  Config config = load_node_config(options.config, ConfigUser::agent);
  for (const std::string& warning : config.warnings) spdlog::warn("{}", warning);
  // Every user can read what the agent writes, which must not tell what /proc hides from them.
  if (hides_processes(options.sysroot)) config.faults.share_processes = false;
  if (!options.node_name.empty()) config.node_name = options.node_name;
  if (options.kubernetes && !config.node_name) {
    throw Error("--kubernetes needs the Node's name: give --node-name, or set GPUINV_NODE_NAME");
  }
  return config;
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
    const OptionalText cause = why_not_ready(survey(scanner.scan(scan), config, {}).inventory);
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

}  // namespace gpuinv
