#pragma once

#include "collector/api/service.h"

namespace gpuinv::collector {

// Keeps a thread for each receiver that the settings name, so that none waits for another.
class Notifier {
 public:
  // `own_address` is the page's, unless the settings say otherwise.
  Notifier(Service& service, std::string own_address)
      : service_(service), own_address_(std::move(own_address)), thread_([this] { run(); }) {}
  ~Notifier() { stop_.close(); }

 private:
  void run();

  Service& service_;
  std::string own_address_;
  Queue<bool> stop_;
  std::jthread thread_;
};

}  // namespace gpuinv::collector
