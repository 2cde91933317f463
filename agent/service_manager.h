#pragma once

#include <string>

#include "agent/waiting.h"

namespace gpuinv {

// What the agent tells systemd. Without systemd, all of it does nothing.
class ServiceManager {
 public:
  ServiceManager();

  // "READY=1" and its like.
  static void notify(const std::string& message);

  void show_status(const std::string& status);

  // Feeds the watchdog if that is due, and says when it next will be.
  Steady::time_point feed_watchdog();

  // Gives the watchdog this much more patience, until the next call.
  void allow(Duration work);

 private:
  std::chrono::microseconds patience_{};
  Steady::time_point next_feed_;
  std::string status_;
};

}  // namespace gpuinv
