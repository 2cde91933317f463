#include "agent/metrics_server.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <microhttpd.h>

#include "agent/log.h"
#include "base/error.h"
#include "net/listener.h"

namespace gpuinv {
namespace {

constexpr const char* kMetricsType = "text/plain; version=0.0.4; charset=utf-8";

// Loaded only here, so that an agent that serves nothing needs neither it nor its TLS library.
void* from_microhttpd(const char* name) {
  static void* const kLibrary = dlopen("libmicrohttpd.so.12", RTLD_NOW);
  void* function = kLibrary != nullptr ? dlsym(kLibrary, name) : nullptr;
  if (function == nullptr) throw Error("--listen needs libmicrohttpd: {}", dlerror());
  return function;
}

#define GPUINV_MHD(name) reinterpret_cast<decltype(&MHD_##name)>(from_microhttpd("MHD_" #name))

MHD_Result answer_request(void* server, MHD_Connection* connection, const char* path,
                          const char* method, const char*, const char*, std::size_t*, void**) {
  auto [status, text] = static_cast<const MetricsServer*>(server)->page_at(method, path);
  const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> response(
      GPUINV_MHD(create_response_from_buffer)(text.size(), text.data(), MHD_RESPMEM_MUST_COPY),
      GPUINV_MHD(destroy_response));
  if (!response) return MHD_NO;
  GPUINV_MHD(add_response_header)(response.get(), "Content-Type", kMetricsType);
  return GPUINV_MHD(queue_response)(connection, status, response.get());
}

}  // namespace

MetricsServer::MetricsServer(const std::string& address) {
  constexpr unsigned kMostConnections = 64;
  constexpr unsigned kMostOfOneClient = 16;
  constexpr unsigned kIdleSeconds = 10;
  ListenAddress listen_address = resolve_listen_address(address);
  const Descriptor listener = listen_on(listen_address);
  MHD_Daemon* daemon = GPUINV_MHD(start_daemon)(
      MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr, nullptr, answer_request, this,
      MHD_OPTION_LISTEN_SOCKET, fcntl(listener.get(), F_DUPFD_CLOEXEC, 0),
      MHD_OPTION_CONNECTION_LIMIT, kMostConnections, MHD_OPTION_PER_IP_CONNECTION_LIMIT,
      kMostOfOneClient, MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds, MHD_OPTION_END);
  if (daemon == nullptr) throw Error("the server for /metrics did not start");
  daemon_.reset(daemon, GPUINV_MHD(stop_daemon));
  spdlog::info("serving /metrics and /healthz on {}", to_string(listen_address));
}

#undef GPUINV_MHD

void MetricsServer::show(std::string metrics) {
  const std::scoped_lock lock(mutex_);
  metrics_ = std::move(metrics);
}

MetricsServer::Page MetricsServer::page_at(std::string_view method, std::string_view path) const {
  if (method != "GET" && method != "HEAD") return {405, "only GET and HEAD are answered\n"};
  if (path == "/healthz") {
    if (Steady::now() > vouched_until_.load()) return {503, "the agent's round is overdue\n"};
    return {200, "ok\n"};
  }
  if (path != "/metrics") return {404, "there are only /metrics and /healthz\n"};
  const std::scoped_lock lock(mutex_);
  return metrics_.empty() ? Page{503, "the first scan has not ended\n"} : Page{200, metrics_};
}

}  // namespace gpuinv
