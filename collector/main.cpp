// The program gpuinv-collector: its commands, and then its flags.

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "base/help.h"
#include "base/process.h"
#include "base/text.h"
#include "collector/api/handlers.h"
#include "collector/ingest/upgrade.h"
#include "collector/notify/notifier.h"
#include "collector/store/location.h"
#include "collector/store/nodes.h"
#include "collector/upkeep.h"
#include "net/client.h"
#include "net/listener.h"
#include "sources/survey.h"

namespace gpuinv::collector {
namespace {

void check_exposure(const ServerSettings& settings, const ListenAddress& listen_address) {
  if (is_loopback(listen_address)) return;
  std::vector<std::string> missing;
  if (!settings.write_token_file && !settings.client_ca_file)
    missing.emplace_back("--write-token-file (or --client-ca-file)");
  if (!settings.read_token_file) missing.emplace_back("--read-token-file");
  if (!missing.empty() && !settings.allow_unauthenticated) {
    throw Error(
        "{} is beyond loopback, so it needs authentication: give {}, or else "
        "--allow-unauthenticated",
        settings.listen, join(missing, " and "));
  }
  if (!settings.cert_file &&
      (settings.read_token_file || settings.write_token_file || settings.admin_token_file)) {
    spdlog::warn("without --cert-file, tokens cross the network unencrypted");
  }
}

// Stopping waits for every thread, and so for a database that hangs. Nothing is lost by not
// waiting, since with PostgreSQL each report is committed before it is answered.
void limit_time_to_stop() {
  std::thread([] {
    std::this_thread::sleep_for(std::chrono::seconds(8));
    spdlog::warn("stopping without waiting longer for the database or a receiver");
    std::_Exit(0);
  }).detach();
}

std::shared_ptr<const Settings> read_settings(Config config, const ListenAddress& listen_address) {
  auto settings = std::make_shared<const Settings>(Settings{std::move(config)});
  check_exposure(settings->config.server, listen_address);
  return settings;
}

std::string url_of(const ServerSettings& server, std::string_view address) {
  return fmt::format("{}://{}", server.cert_file ? "https" : "http", address);
}

// For links in messages.
std::string page_address(const ServerSettings& server, const ListenAddress& listen_address) {
  if (server.public_url) return *server.public_url;
  std::string address = to_string(listen_address);
  std::array<char, 256> name{};
  if (!is_loopback(listen_address) && gethostname(name.data(), name.size() - 1) == 0) {
    address.replace(0, address.rfind(':'), name.data());
  }
  return url_of(server, address);
}

// True if the HTTP server must start again to follow it.
bool reload(Service& service, const std::function<Config()>& load,
            const ListenAddress& listen_address) try {
  const auto old = service.settings();
  const auto next = read_settings(load(), listen_address);
  const ServerSettings& before = old->config.server;
  const ServerSettings& after = next->config.server;
  if (after.listen != before.listen || after.db != before.db) {
    throw Error("another `listen` or `db` needs a restart");
  }
  service.reconfigure(next);
  spdlog::info("reloaded the settings, tokens and certificates");
  return next->tls != old->tls || after.request_timeout != before.request_timeout;
} catch (const Error& error) {
  spdlog::info("keeping the old settings: {}", error.what());
  return false;
}

// Runs the collector until SIGTERM or SIGINT. SIGHUP has it call `load` again.
void serve(const std::function<Config()>& load) {
  const Config config = load();
  ListenAddress listen_address = resolve_listen_address(config.server.listen);
  auto first_settings = read_settings(config, listen_address);
  const Descriptor listener = listen_on(listen_address);

  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then reads as a full disk.
  // Before any thread starts, so that all have them blocked.
  const Descriptor signals = take_over_signals({SIGTERM, SIGINT, SIGHUP});
  start_http();
  Service service(std::move(first_settings));
  const Upkeep upkeep(service);
  std::optional<Notifier> notifier;
  const auto start_notifier = [&] {
    const auto settings = service.settings();
    notifier.emplace(Notifier::Context{service.reader, service.writer, service.deliveries},
                     settings->receivers, page_address(settings->config.server, listen_address));
  };
  // The notifier is replaced on another thread, since the old one may be waiting for a receiver.
  Workers starter(1);
  starter.post(start_notifier);
  spdlog::info("listening on {} with {} in {}", url_of(config.server, to_string(listen_address)),
               count_of(service.view().nodes.size(), "node"), service.location.label());
  bool is_stopping = false;
  const auto heed_signal = [&] {
    signalfd_siginfo signal{};
    if (read(signals.get(), &signal, sizeof signal) <= 0) return false;
    is_stopping = signal.ssi_signo != SIGHUP;
    if (is_stopping && service.location.is_shared()) limit_time_to_stop();
    if (is_stopping) return true;
    const bool must_restart = reload(service, load, listen_address);
    starter.post(start_notifier);
    return must_restart;
  };
  // New connections wait in the listener's queue while the server starts again.
  while (!is_stopping) {
    const auto settings = service.settings();
    serve_http({listener.get(), settings->tls, settings->config.server.request_timeout,
                service.location.scratch_folder(), std::bind_front(route, std::ref(service)),
                heed_signal});
  }
}

// Throws Error for what `serve` would refuse, but opens neither a port nor the database.
void check_config(const ServerSettings& server, bool with_files) {
  ConfigFaults faults;
  faults.attempt([&] { resolve_listen_address(server.listen); });
  if (with_files) {
    faults.attempt([&] { static_cast<void>(Access(server)); });
    faults.attempt([&] { read_receivers(server); });
    faults.attempt([&] { load_tls_files(server); });
  }
  faults.throw_if_any();
  check_exposure(server, resolve_listen_address(server.listen));
}

void rebuild(const Config& config) {
  if (const Path& db = config.server.db; !is_postgresql_url(db.native())) {
    require_file_name(db);
    if (access(db.c_str(), W_OK) != 0) throw FileError("open the database", db, errno);
  }
  Service service(
      std::make_shared<const Settings>(Settings{config, Access(ServerSettings()), {}, {}}));
  const auto nodes = service.read(all_nodes);
  service.rebuild(nodes);
  spdlog::info("rebuilt the history of " + count_of(nodes.size(), "node"));
}

void import_fleet(const Path& file, const Config& config) {
  if (!is_postgresql_url(config.server.db.native())) {
    throw Error("import copies into PostgreSQL, so `db` must be a postgresql:// URL");
  }
  const Location target(config.server.db, upgrader_for(config));
  import_database(file, target, upgrader_for(config));
  spdlog::info("copied {} into {}", file.string(), target.label());
}

// Each message is one line, whatever a node put into its text. The journal adds the time.
class OneLineFormatter : public spdlog::formatter {
 public:
  void format(const spdlog::details::log_msg& message, spdlog::memory_buf_t& line) override {
    line.append(fmt::format("gpuinv-collector: {}{}\n",
                            message.level == spdlog::level::warn ? "warning: " : "",
                            one_line({message.payload.data(), message.payload.size()})));
  }

  std::unique_ptr<formatter> clone() const override { return std::make_unique<OneLineFormatter>(); }
};

Duration duration_flag(const char* name, const std::string& given) try {
  const Duration value = parse_duration(given);
  if (value >= kShortestServerDuration) return value;
  throw Error("must be at least {}", format_duration(kShortestServerDuration));
} catch (const Error& error) {
  throw CLI::ValidationError(name, error.what());
}

void add_server_flags(CLI::App& app, ServerSettings& server) {
  const auto text = [&](const char* name, const char* type, auto& value, const char* help) {
    const auto take = [&value](const std::string& given) { value = given; };
    app.add_option_function<std::string>(name, take, help)->type_name(type);
  };
  const auto duration = [&](const char* name, auto& value, const char* help) {
    const auto take = [name, &value](const auto& given) { value = duration_flag(name, given); };
    app.add_option_function<std::string>(name, take, help)->type_name("DURATION");
  };
  text("--listen", "HOST:PORT", server.listen, "Where to listen (127.0.0.1:8790)");
  text("--db", "FILE", server.db,
       "The SQLite database, made if missing (gpuinv.db), or a postgresql:// URL");
  text("--cert-file", "FILE", server.cert_file, "Serve TLS with this PEM certificate chain");
  text("--key-file", "FILE", server.key_file, "The private key of --cert-file");
  text("--client-ca-file", "FILE", server.client_ca_file,
       "A client certificate from this CA may report as the hosts it names");
  text("--write-token-file", "FILE", server.write_token_file,
       "Tokens that may report, one a line: TOKEN, or TOKEN HOSTNAME");
  text("--read-token-file", "FILE", server.read_token_file, "Tokens that may read, one a line");
  text("--admin-token-file", "FILE", server.admin_token_file,
       "Tokens that may acknowledge and retire, one a line: TOKEN NAME");
  text("--public-url", "URL", server.public_url, "The page's address, for links in messages");
  app.add_flag("--allow-unauthenticated", server.allow_unauthenticated,
               "Listen beyond loopback without tokens or client certificates");
  duration("--stale-after", server.stale_after, "When a quiet node shows as stale (20m)");
  duration("--request-timeout", server.request_timeout,
           "How long a request may take to come (30s)");
  duration("--keep-inventories", server.keep_inventories,
           "How long replaced inventories are kept (for ever); events stay");
}

int run(int count, char** arguments) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("gpuinv-collector"));
  spdlog::set_formatter(std::make_unique<OneLineFormatter>());
  CLI::App app("Keeps the inventories of a fleet, and serves them as an API and a web page.",
               "gpuinv-collector");
  use_plain_help(app, "gpuinv-collector");
  app.fallthrough();
  std::optional<std::string> config_file;
  app.add_option("--config", config_file, "The configuration file (/etc/gpuinv/config.yaml)")
      ->type_name("FILE");
  auto* check =
      app.add_flag("--check-config")
          ->description("Check the configuration, its tokens and its certificates, and exit");
  const auto* skip_files =
      app.add_flag("--skip-files")
          ->description("With --check-config: do not look for the files that it names")
          ->needs(check);
  Config config;
  add_server_flags(app, config.server);
  std::string target;
  CLI::App* backup = app.add_subcommand("backup", "Copy the database, also while it is in use");
  backup->add_option("FILE", target, "The copy, which must not exist yet")->required();
  const CLI::App* rebuilding = app.add_subcommand(
      "rebuild", "Derive events, stays and incidents anew from the stored reports");
  CLI::App* importing = app.add_subcommand("import", "Copy a SQLite database into PostgreSQL");
  importing->add_option("FILE", target, "The database, which stays as it is")->required();
  if (const auto status = parse_or_explain(app, count, arguments)) return *status;

  const auto load = [&] {
    config = load_node_config(config_file, *check ? ConfigUser::all : ConfigUser::collector);
    for (const std::string& warning : config.warnings) spdlog::warn(warning);
    app.parse(count, arguments);  // Again, since flags override the file that one of them names.
    return config;
  };
  if (*check) {
    check_config(load().server, !*skip_files);
    std::cout << "The configuration is valid.\n";
  } else if (backup->parsed()) {
    back_up_database(load().server.db, target);
  } else if (importing->parsed()) {
    import_fleet(target, load());
  } else if (rebuilding->parsed()) {
    rebuild(load());
  } else {
    serve(load);
  }
  return 0;
}

}  // namespace
}  // namespace gpuinv::collector

int main(int count, char** arguments) {
  gpuinv::occupy_standard_streams();
  try {
    return gpuinv::collector::run(count, arguments);
  } catch (const std::exception& error) {
    for (const std::string& line : gpuinv::lines_of(error)) spdlog::error(line);
    return 1;
  }
}
