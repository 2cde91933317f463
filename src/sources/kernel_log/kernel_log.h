#pragma once

// The kernel_log source: the faults in the node's own log.

#include "base/files.h"
#include "scan/source.h"
#include "sources/kernel_log/logged_fault.h"

namespace gpuinv {

struct KernelLogReport {
  std::optional<LogPosition> position;
  LoggedFaults faults;  // All of this boot, with those that the node remembers.
};

void fields(Is<KernelLogReport> auto& report, auto&& field) {
  field("position", report.position);
  field("faults", report.faults);
}

inline Path kernel_log_file(const Path& sysroot) { return sysroot / "dev/kmsg"; }

// Folds in the records from `position` on, and moves that to the log's end. Throws FileError.
void read_log(const Path& sysroot, LogPosition& position, LoggedFaults& faults);

// Its faults reach the inventory through history_source.
Source kernel_log_source();

}  // namespace gpuinv
