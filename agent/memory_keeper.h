#pragma once

#include <set>

#include "agent/log.h"
#include "config/config.h"
#include "scan/capture.h"

namespace gpuinv {

// Stores what each scan adds to the node's memory.
class MemoryKeeper {
 public:
  // True if the faults that matter to the verdict are not those of the last call. Trouble is
  // logged.
  bool keep(const Capture& capture, const Inventory& inventory, const Config& config);

 private:
  std::set<std::string> serious_faults_;
  Trouble trouble_;
};

}  // namespace gpuinv
