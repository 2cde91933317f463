#pragma once

// The raw reports of one scan, from which the inventory is made, now or later from a file.

#include <any>

#include "base/find.h"
#include "inventory/inventory.h"

namespace gpuinv {

// How a probe fared, and what it had reported by then, in its source's own struct.
struct Answer {
  Probe probe;
  std::any report;

  template <class Report>
  const Report& as() const {
    return std::any_cast<const Report&>(report);
  }
};

inline constexpr std::string_view kCaptureVersion = "1.1";

// One scan, before merging. A source that was not needed has no answer.
struct Capture {
  std::string capture_version{kCaptureVersion};
  std::string report_id;
  std::string collected_at;
  std::string hostname;         // For when the host probe does not answer.
  std::vector<Answer> answers;  // In the order of the sources.

  const Answer* answer(const ProbeName& name) const {
    const auto name_of_probe = [](const Answer& one) { return one.probe.name; };
    return find_by(answers, name_of_probe, name);
  }

  // The first report of this type, or null.
  template <class Report>
  const Report* report() const {
    for (const Answer& one : answers) {
      if (const auto* found = std::any_cast<Report>(&one.report)) return found;
    }
    return nullptr;
  }

  std::vector<const Answer*> answers_of(const ProbeName& source) const {
    std::vector<const Answer*> found;
    for (const Answer& one : answers) {
      if (source_of(one.probe.name) == source) found.push_back(&one);
    }
    return found;
  }
};

}  // namespace gpuinv
