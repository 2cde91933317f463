#pragma once

// All waiting is by poll(), which a jump of the wall clock cannot disturb. Condition variables are
// safe from that only since glibc 2.30.

#include <initializer_list>
#include <optional>
#include <thread>

#include "base/files.h"
#include "base/units.h"

namespace gpuinv {

using Steady = std::chrono::steady_clock;

// True once one of the descriptors is readable; false at the deadline.
bool wait_for_any(std::initializer_list<int> descriptors, Steady::time_point deadline);

inline bool is_readable(int descriptor) { return wait_for_any({descriptor}, {}); }

// Wakes another thread: its descriptor is readable from ring() until silence().
class Bell {
 public:
  Bell();
  void ring() const;
  void silence() const;
  int descriptor() const { return event_.get(); }

 private:
  Descriptor event_;
};

// The signals that steer the agent, as descriptors. Make it before any other thread.
class Signals {
 public:
  // Should the agent still run 1.5 s after SIGTERM, it exits with this status: a name lookup or a
  // write to a dead file server cannot be interrupted.
  explicit Signals(int status_when_forced);
  ~Signals() { finished_.ring(); }

  // Readable, for good, once SIGTERM or SIGINT has come.
  int stop_descriptor() const { return stop_.get(); }
  bool stopping() const { return is_readable(stop_.get()); }

  // Readable while a SIGHUP, SIGUSR1 or SIGCHLD waits to be taken.
  int descriptor() const { return others_.get(); }
  std::optional<int> take() const;

 private:
  Descriptor stop_;
  Descriptor others_;
  Bell finished_;
  std::jthread enforcer_;
};

}  // namespace gpuinv
