#pragma once

#include "base/files.h"
#include "inventory/sources.h"
#include "scan/reports.h"
#include "scan/runner.h"

namespace gpuinv {

struct ScanOptions {
  Sources sources;
  Duration timeout = std::chrono::seconds(30);
  Path sysroot = "/";
  bool wake = false;
  Path run_dir;                // Where `gpuinv pause` leaves word.
  int cancel_descriptor = -1;  // Once readable, the scan ends as at its deadline.
};

// Decides which probes to run and when. It never loads a vendor library itself: the probes are this
// program executed anew, so main() must start with run_if_probe (probe/child.h).
class Scanner {
 public:
  // Returns within the timeout and half a second. A probe whose last child is still stuck is not
  // started again, and reads as timed out.
  Capture scan(const ScanOptions& options);

  // Collects children that have ended, without waiting. True once none is left.
  bool reap() { return runner_.reap(); }

 private:
  Runner runner_;
};

}  // namespace gpuinv
