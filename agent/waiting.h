#pragma once

// All waiting is by poll(), which a jump of the wall clock cannot disturb. Condition variables are
// safe from that only since glibc 2.30.

#include <initializer_list>

#include "base/descriptor.h"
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

}  // namespace gpuinv
