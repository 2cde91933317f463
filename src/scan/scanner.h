#pragma once

#include "scan/runner.h"
#include "scan/source.h"

namespace gpuinv {

struct ScanOptions {
  ProbeContext context;
  Duration timeout = std::chrono::seconds(30);
  bool quick = false;          // Costly sources are skipped, even where they are needed.
  int cancel_descriptor = -1;  // Once readable, the scan ends as at its deadline.
};

// Decides which probes to run and when. It never loads a vendor library itself: the probes are this
// program executed anew, so main() must start with run_if_probe (scan/child.h).
class Scanner {
 public:
  explicit Scanner(Sources sources) : sources_(sources) {}

  // Asks the sources that are needed and have no answer in `known`, and returns within the timeout
  // and half a second. A probe that has a stuck process is not started, and reads as timed out.
  Capture scan(const ScanOptions& options, Capture known = {});

  // Collects children that have ended, without waiting. True once none is left.
  bool reap() { return runner_.reap(); }

 private:
  Sources sources_;
  Runner runner_;
};

}  // namespace gpuinv
