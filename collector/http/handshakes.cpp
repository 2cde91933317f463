#include "collector/http/handshakes.h"

#include <sys/epoll.h>

#include <array>
#include <utility>

#include "base/files.h"
#include "collector/http/connection.h"

namespace gpuinv::collector {
namespace {

// A session has no description until its handshake is over.
bool is_established(gnutls_session_t session) {
  char* description = gnutls_session_get_desc(session);
  const bool described = description != nullptr;
  gnutls_free(description);
  return described;
}

}  // namespace

Handshakes::Handshakes() : epoll_(epoll_create1(EPOLL_CLOEXEC)) {
  if (!epoll_) throw FileError("open", "an epoll set", errno);
}

void Handshakes::suspend_unfinished() {
  for (MHD_Connection* connection : std::exchange(running_, {})) {
    gnutls_session_t session = session_of(connection);
    if (session == nullptr || is_established(session)) continue;
    epoll_event wanted{gnutls_record_get_direction(session) == 0 ? EPOLLIN : EPOLLOUT,
                       {connection}};
    if (epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, socket_of(connection), &wanted) != 0) continue;
    MHD_suspend_connection(connection);
    suspended_.insert(connection);
  }
}

void Handshakes::resume_ready() {
  std::array<epoll_event, 16> ready{};  // Few at a time, so that requests get their turns between.
  const int count = epoll_wait(epoll_.get(), ready.data(), ready.size(), 0);
  for (int index = 0; index < count; ++index) {
    resume(static_cast<MHD_Connection*>(ready[index].data.ptr));
  }
}

void Handshakes::resume_all() {
  while (!suspended_.empty()) resume(*suspended_.begin());
}

void Handshakes::resume(MHD_Connection* connection) {
  epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, socket_of(connection), nullptr);
  running_.insert(suspended_.extract(connection));
  MHD_resume_connection(connection);
}

}  // namespace gpuinv::collector
