#pragma once

// Reads a kernel log that somebody has saved or pasted, for `faults --log`.

#include "sources/kernel_log/logged_fault.h"

namespace gpuinv {

struct SavedLog {
  LoggedFaults faults;
  OptionalText last_boot;
  OptionalText doubt;  // Why the log may not show all of the node's faults.
};

// What dmesg, journalctl and syslog print, or part of it. Times without a zone are local, and
// dates without a year are the latest that `now` allows. Throws Error for any other file.
SavedLog parse_saved_log(std::string_view text, Time now);

// The date and time that a line of such a log starts with, as Unix seconds. Months are English.
std::optional<std::int64_t> parse_stamp(std::string_view text, Time now);

}  // namespace gpuinv
