#include "agent/waiting.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <climits>
#include <system_error>
#include <vector>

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

}  // namespace gpuinv
