#include "agent/daemon.h"

#include <malloc.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <climits>
#include <csignal>

#include "agent/agent.h"
#include "agent/fault_watch.h"
#include "agent/kubernetes/publisher.h"
#include "agent/metrics_server.h"
#include "base/ids.h"
#include "base/text.h"
#include "render/metrics.h"
#include "sources/host/kernel.h"
#include "sources/survey.h"

namespace gpuinv {
namespace {

// This node's place within the interval, so that a fleet started together does not report together.
Duration stagger(const Config& config) {
  std::array<char, HOST_NAME_MAX + 1> hostname{};
  gethostname(hostname.data(), HOST_NAME_MAX);
  const std::string hash = hash_text(config.node_name.value_or(hostname.data())).substr(0, 15);
  return Duration(1 + parse_number<Duration::rep>(hash, 16).value_or(0) %
                          config.agent.interval.count());
}

// Without systemd this does nothing, and nor does the watchdog.
void notify_systemd(const std::string& message) { sd_notify(0, message.c_str()); }

class Watchdog {
 public:
  Watchdog() {
    std::uint64_t microseconds = 0;
    if (sd_watchdog_enabled(0, &microseconds) > 0) patience_ = decltype(patience_)(microseconds);
  }

  // Feeds it if that is due, and says when it next will be.
  Steady::time_point feed() {
    if (Steady::now() >= next_feed_) {
      notify_systemd("WATCHDOG=1");
      next_feed_ = Steady::now() + patience_ / 2;
    }
    return next_feed_;
  }

  // Feeds it, and gives it this much more patience until the next call.
  void allow(Duration work) {
    if (patience_.count() == 0) return;
    notify_systemd(fmt::format("WATCHDOG=1\nWATCHDOG_USEC={}", (patience_ + work).count()));
    next_feed_ = Steady::now() + patience_ / 2;
  }

 private:
  std::chrono::microseconds patience_{};
  Steady::time_point next_feed_ = Steady::time_point::max();  // The first scan sets it.
};

class Daemon {
 public:
  explicit Daemon(AgentOptions options)
      : options_(std::move(options)),
        agent_(options_.sysroot, signals_.stop_descriptor(),
               [this](const Document& document) { pass_on(document); }) {
    if (options_.kubernetes) publisher_.emplace(options_, signals_.stop_descriptor());
    if (!options_.listen.empty()) server_.emplace(options_.listen);
  }

  void run() {
    configure();
    spdlog::info("gpuinv-agent {} scans every {}", GPUINV_VERSION,
                 format_duration(agent_.config().agent.interval));
    notify_systemd("READY=1");
    const Bell& deliveries = agent_.outbox().progress();
    while (!signals_.stopping()) {
      vouch_for_a_round_from(Steady::now());
      if (std::exchange(scan_now_, false) || Steady::now() >= next_scan_) scan();
      vouch_for_a_round_from(std::max(Steady::now(), next_scan_));
      deliveries.silence();
      const std::string status = agent_.status();
      if (std::exchange(status_, status) != status) notify_systemd("STATUS=" + status);
      malloc_trim(0);  // A scan frees much more than the agent needs while it sleeps.
      wait_for_any({signals_.stop_descriptor(), signals_.descriptor(), deliveries.descriptor(),
                    watch_.log_descriptor(), watch_.files_descriptor()},
                   std::min({next_scan_, watchdog_.feed(), watch_.rest_ends()}));
      vouch_for_a_round_from(Steady::now());
      while (const auto signal = signals_.take()) obey(*signal);
      heed(watch_.take());
    }
    notify_systemd("STOPPING=1");
  }

 private:
  void configure() {
    agent_.configure(load_agent_config(options_));
    agent_.outbox().start();
    scan_now_ = true;
    next_scan_ = Steady::now() + stagger(agent_.config());
  }

  void scan() {
    watchdog_.allow(agent_.longest_round());
    watch_.start(options_.sysroot, agent_.config().agent);
    agent_.scan_and_publish();
    watchdog_.allow({});
    // Scans that fell due during a long scan are skipped.
    const Duration interval = agent_.config().agent.interval;
    const auto late = Steady::now() - next_scan_;
    if (late.count() >= 0) next_scan_ += (late / interval + 1) * interval;
  }

  void vouch_for_a_round_from(Steady::time_point start) {
    if (server_) server_->vouch_until(start + 2 * agent_.longest_round());
  }

  void pass_on(const Document& document) {
    if (server_) server_->show(print_metrics(document.inventory));
    if (publisher_) publisher_->post(kubernetes::news_of(document, agent_.config()));
  }

  void heed(FaultWatch::News news) {
    scan_now_ = scan_now_ || news.from_root;
    if (!news.in_log || scan_now_) return;
    watchdog_.allow(agent_.longest_round());
    scan_now_ = agent_.take_in_log();
    watchdog_.allow({});
  }

  void obey(int signal) {
    if (signal == SIGCHLD) agent_.reap();
    if (signal == SIGUSR1) scan_now_ = true;
    if (signal == SIGHUP) reload();
  }

  void reload() {
    notify_systemd("RELOADING=1");
    try {
      configure();
      spdlog::info("reloaded the configuration");
    } catch (const Error& error) {
      spdlog::error("keeping the old configuration: {}", error.what());
    }
    notify_systemd("READY=1");
  }

  AgentOptions options_;
  Signals signals_{EXIT_SUCCESS};
  Watchdog watchdog_;
  std::optional<kubernetes::Publisher> publisher_;
  std::optional<MetricsServer> server_;
  Agent agent_;
  FaultWatch watch_;
  std::string status_;
  bool scan_now_ = false;
  Steady::time_point next_scan_;
};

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

int run_daemon(const AgentOptions& options) {
  mallopt(M_ARENA_MAX, 1);  // malloc_trim cannot shrink the heaps of other threads.
  Daemon(options).run();
  return EXIT_SUCCESS;
}

}  // namespace gpuinv
