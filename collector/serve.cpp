#include "collector/serve.h"

#include <csignal>

#include "base/text.h"
#include "collector/api/routes.h"
#include "collector/http/listener.h"
#include "collector/log.h"

namespace gpuinv::collector {
namespace {

void check_exposure(const ServerSettings& settings, const Access& access) {
  std::vector<std::string> missing;
  if (!access.guards_writing()) missing.emplace_back("--write-token-file (or --client-ca-file)");
  if (!access.guards_reading()) missing.emplace_back("--read-token-file");
  if (!missing.empty() && !settings.allow_unauthenticated) {
    throw Error(
        "{} is beyond loopback, so it needs authentication: give {}, or else "
        "--allow-unauthenticated",
        settings.listen, join(missing, " and "));
  }
  if (!settings.cert_file && (settings.read_token_file || settings.write_token_file)) {
    log_line("warning: without --cert-file, tokens cross the network unencrypted");
  }
}

// Before any thread starts, so that all inherit it.
sigset_t block_stop_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then reads as a full disk.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

}  // namespace

void serve(const Config& config) {
  const ServerSettings& settings = config.server;
  Access access(settings);
  TlsFiles tls = load_tls_files(settings);
  Endpoint endpoint = resolve_endpoint(settings.listen);
  if (!is_loopback(endpoint)) check_exposure(settings, access);
  Descriptor listener = listen_on(endpoint);

  const sigset_t stop_signals = block_stop_signals();
  Service service(config, std::move(access));
  const Path database = std::filesystem::absolute(settings.db);
  log_line(fmt::format("listening on {}://{} with {} in {}", tls.key.empty() ? "http" : "https",
                       to_string(endpoint), count_of(service.fleet.snapshot().nodes.size(), "node"),
                       database.string()));
  serve_http({std::move(listener), std::move(tls), settings.request_timeout, database.parent_path(),
              [&](Request request) { return route(service, std::move(request)); },
              [&] {
                const timespec no_wait{};
                return sigtimedwait(&stop_signals, nullptr, &no_wait) > 0;
              }});
}

}  // namespace gpuinv::collector
