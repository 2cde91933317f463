#include "sources/dumps/bug_report.h"

#include "base/find.h"
#include "scan/sysfs.h"
#include "sources/host/kernel.h"
#include "sources/kernel_log/reading.h"
#include "sources/kernel_log/saved_log.h"

namespace gpuinv {

BugReport::BugReport(std::string_view text) {
  constexpr std::string_view kRule = "____________________________________________";
  constexpr std::size_t kMostSections = 50000;
  text.remove_prefix(text.find(kBugReportStart));
  while (!trim(text).empty()) {
    std::string_view body = text.substr(0, text.find(kRule));
    text.remove_prefix(std::min(body.size() + kRule.size(), text.size()));
    body = trim(body);
    const std::string_view title = trim(take_line(body));
    if (body.starts_with("*** ls: ")) note_listing(take_line(body));
    if (sections_.size() == kMostSections)
      throw Error("it has more than the limit of {} sections", kMostSections);
    sections_.push_back({title, body});
    is_whole_ = title.starts_with("End of NVIDIA bug report");
    if (is_whole_) break;
  }
}

// The report's own date is in the node's language, but `ls` writes "2026-01-31 12:00:00.0 -0500".
void BugReport::note_listing(std::string_view line) {
  const auto words = split(line.substr(0, 1024), " ");
  if (words.size() < 11 || words[9].size() != 5) return;
  const auto time = parse_stamp(words[7] + "T" + words[8] + words[9], {});
  if (time <= latest_time_) return;
  latest_time_ = time;
  zone_ = words[9];
}

std::string_view BugReport::text_of(std::string_view end) const {
  const auto ends_so = [&](const Section& section) { return section.title.ends_with(end); };
  const Section* section = find_by(sections_, ends_so, true);
  return section != nullptr ? section->text : "";
}

std::vector<std::string> BugReport::lines_of(std::string_view end) const {
  return split(text_of(end).substr(0, 8 * kKiB), "\n");
}

HostReport host_in(const BugReport& report) {
  Node node;
  // "Linux NAME RELEASE #VERSION... MACHINE GNU/Linux", where some add the processor's type.
  const auto preamble = split(report.sections().front().text.substr(0, 8 * kKiB), "\n");
  const auto uname = split(value_of(preamble, "uname", ':').value_or(""), " ");
  if (uname.size() > 3) {
    node.hostname = uname[1];
    node.kernel = uname[2];
    for (const char* machine : {"x86_64", "aarch64", "ppc64le"}) {
      if (contains(uname, machine)) node.architecture = machine;
    }
  }
  node.os = os_name_in(report.lines_of("/etc/os-release"));
  node.memory_bytes = total_memory_in(report.lines_of("/proc/meminfo"));
  take_cpuinfo(report.lines_of("/proc/cpuinfo"), node);
  const auto dmi = [&](std::string_view table, std::string_view key) {
    std::string_view text = report.text_of("/dmidecode");
    if (!take_until(text, table)) return OptionalText();
    return value_of(split(text.substr(0, text.find("\nHandle ")).substr(0, kKiB), "\n"), key, ':');
  };
  node.dmi = {.vendor = dmi("\nSystem Information", "Manufacturer"),
              .product = dmi("\nSystem Information", "Product Name"),
              .serial = dmi("\nSystem Information", "Serial Number"),
              .board_vendor = dmi("\nBase Board Information", "Manufacturer"),
              .board = dmi("\nBase Board Information", "Product Name"),
              .bios_version = dmi("\nBIOS Information", "Version"),
              .bios_date = dmi("\nBIOS Information", "Release Date")};
  return {node};
}

}  // namespace gpuinv
