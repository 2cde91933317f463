#include "agent/service_manager.h"

#include <systemd/sd-daemon.h>

namespace gpuinv {

ServiceManager::ServiceManager() {
  std::uint64_t microseconds = 0;
  if (sd_watchdog_enabled(0, &microseconds) > 0) patience_ = decltype(patience_)(microseconds);
}

void ServiceManager::notify(const std::string& message) { sd_notify(0, message.c_str()); }

void ServiceManager::show_status(const std::string& status) {
  if (std::exchange(status_, status) != status) notify("STATUS=" + status);
}

Steady::time_point ServiceManager::feed_watchdog() {
  if (patience_.count() == 0) return Steady::time_point::max();
  if (Steady::now() >= next_feed_) {
    notify("WATCHDOG=1");
    next_feed_ = Steady::now() + patience_ / 2;
  }
  return next_feed_;
}

void ServiceManager::allow(Duration work) {
  if (patience_.count() == 0) return;
  notify("WATCHDOG=1\nWATCHDOG_USEC=" + std::to_string((patience_ + work).count()));
  next_feed_ = Steady::now() + patience_ / 2;
}

}  // namespace gpuinv
