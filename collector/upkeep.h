#pragma once

// What must happen as time passes, whether or not any request comes.

#include "collector/api/service.h"
#include "collector/query/speeds.h"

namespace gpuinv::collector {

// The thread for the work that no request asks for: it takes in what other collectors have written,
// notices silent nodes and slow cards, and lets acknowledgements and old inventories expire.
class Upkeep {
 public:
  explicit Upkeep(Service& service) : service_(service), thread_([this] { run(); }) {}
  ~Upkeep() { stop_.close(); }

 private:
  using Clock = std::chrono::steady_clock;

  void run();
  void note_silent_nodes();
  void judge_speeds();
  void expire_acknowledgements();
  void expire_inventories();

  Service& service_;
  Clock::time_point listening_since_ = Clock::now();
  Clock::time_point last_round_ = Clock::now();
  Clock::time_point last_expiry_ = Clock::now();
  Clock::time_point next_comparison_;
  SpeedComparison last_comparison_;
  std::int64_t last_test_ = 0;
  std::vector<std::string> last_ignore_;
  bool has_more_to_expire_ = true;
  Queue<bool> stop_;
  std::jthread thread_;
};

}  // namespace gpuinv::collector
