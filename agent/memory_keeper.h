#pragma once

#include <set>

#include "agent/log.h"
#include "agent/waiting.h"
#include "config/config.h"
#include "scan/capture.h"

namespace gpuinv {

// Stores what each scan adds to the node's memory. A scan that changed nothing reaches the disk
// only when the agent stops.
class MemoryKeeper {
 public:
  ~MemoryKeeper();

  // Makes an empty one if there is none, so that the first scan too says that the node remembers.
  static void begin(const Path& state_dir);

  // True if the faults that matter to the verdict are not those of the last call. Trouble is
  // logged.
  bool keep(const Capture& capture, const Inventory& inventory, const Config& config);

 private:
  struct Unsaved {
    Path file;
    std::string text;
  };

  void save();

  std::optional<Unsaved> unsaved_;
  Steady::time_point next_save_;
  std::set<std::string> serious_faults_;
  Trouble trouble_;
};

}  // namespace gpuinv
