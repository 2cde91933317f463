#pragma once

// The sections of an nvidia-bug-report.log, and the reports that are made from them.

#include "sources/host/source.h"
#include "sources/kernel_log/kernel_log.h"
#include "sources/pci/source.h"

namespace gpuinv {

class BugReport {
 public:
  struct Section {
    std::string_view title;  // A command, or "*** " and the path of a file.
    std::string_view text;
  };

  // It keeps views of the text.
  explicit BugReport(std::string_view text);

  const std::vector<Section>& sections() const { return sections_; }

  // The first section whose title ends so; empty without one.
  std::string_view text_of(std::string_view end) const;

  // The same, but only its first lines, which is where all that is needed of a copied file stands.
  std::vector<std::string> lines_of(std::string_view end) const;

  // The section in which the report was cut, or in which its script hung.
  const Section* unfinished() const { return is_whole_ ? nullptr : &sections_.back(); }

  // The node's time zone, such as "-0500", and the latest time of a file that was copied.
  const std::string& zone() const { return zone_; }
  std::optional<std::int64_t> latest_time() const { return latest_time_; }

 private:
  void note_listing(std::string_view line);

  std::vector<Section> sections_;
  bool is_whole_ = false;
  std::string zone_;
  std::optional<std::int64_t> latest_time_;
};

inline constexpr std::string_view kBugReportStart = "Start of NVIDIA bug report log file";

HostReport host_in(const BugReport& report);

// Only NVIDIA's GPUs and switches, since the report does not ask the drivers of any others.
PciReport bus_in(const BugReport& report);

struct ReportedLog {
  KernelLogReport report;  // The present boot has no id, and faults of earlier ones are over.
  OptionalText doubt;
  std::optional<std::int64_t> boot_seconds;  // When the present boot began.
};

// Nothing if the report has no log of the present boot.
std::optional<ReportedLog> log_in(const BugReport& report, const PciReport& bus, Time now);

}  // namespace gpuinv
