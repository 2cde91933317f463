#pragma once

#include "base/error.h"
#include "base/files.h"
#include "scan/wire.h"

namespace gpuinv {

// Ends a probe early. What it has put in its report is kept.
struct ProbeStop : std::runtime_error {
  ProbeStop(ProbeStatus why, const std::string& detail, std::optional<int> vendor_code = {})
      : std::runtime_error(detail), status(why), code(vendor_code) {}
  ProbeStatus status;
  std::optional<int> code;
};

// Tells the parent what the probe does next, for the case that it never comes back.
inline void announce(std::string_view call) {
  write_all(kReportDescriptor, fmt::format("call {}\n", call));
}

// A probe's answer as it grows.
template <class Report>
struct Progress : Answer<Report> {
  // What is in it now survives a later hang or crash.
  void publish() const {
    write_all(kReportDescriptor, fmt::format("report {}\n", encode_answer<Report>(*this)));
  }
};

}  // namespace gpuinv
