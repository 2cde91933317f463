#include "agent/waiting.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <system_error>
#include <vector>

#include "base/process.h"

namespace gpuinv {

bool wait_for_any(std::initializer_list<int> descriptors, Steady::time_point deadline) {
  std::vector<pollfd> watched;
  for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
  while (true) {
    const auto left = std::chrono::ceil<Duration>(deadline - Steady::now()).count();
    const auto timeout = static_cast<int>(std::clamp<Duration::rep>(left, 0, INT_MAX));
    if (poll(watched.data(), watched.size(), timeout) > 0) return true;
    if (Steady::now() >= deadline) return false;
  }
}

Bell::Bell() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_) throw std::system_error(errno, std::generic_category(), "eventfd");
}

void Bell::ring() const { eventfd_write(event_.get(), 1); }

void Bell::silence() const {
  eventfd_t rings = 0;
  eventfd_read(event_.get(), &rings);
}

Signals::Signals(int status_when_forced)
    : stop_(take_over_signals({SIGTERM, SIGINT})),
      others_(take_over_signals({SIGHUP, SIGUSR1, SIGCHLD})) {
  take_over_signals({SIGPIPE, SIGXFSZ});  // The write fails instead.
  std::signal(SIGCHLD, SIG_DFL);  // Were it inherited as ignored, exit statuses would be lost.
  enforcer_ = std::jthread([this, status_when_forced] {
    wait_for_any({stop_.get(), finished_.descriptor()}, Steady::time_point::max());
    if (!wait_for_any({finished_.descriptor()}, Steady::now() + Duration(1500))) {
      _exit(status_when_forced);
    }
  });
}

std::optional<int> Signals::take() const {
  signalfd_siginfo info{};
  if (read(others_.get(), &info, sizeof info) <= 0) return std::nullopt;
  return static_cast<int>(info.ssi_signo);
}

}  // namespace gpuinv
