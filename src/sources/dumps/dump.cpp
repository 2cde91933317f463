#include "sources/dumps/dump.h"

#include "base/ids.h"
#include "sources/dumps/bug_report.h"
#include "sources/dumps/smi.h"
#include "sources/kernel_log/reading.h"
#include "sources/kernel_log/saved_log.h"
#include "sources/node_memory/recall.h"

namespace gpuinv {
namespace {

// A time that is ahead of the reader's clock comes from a zone further east.
Time time_of_dump(std::optional<std::int64_t> seconds) {
  return std::min(seconds ? Time(std::chrono::seconds(*seconds)) : Time::max(), current_time());
}

void add_smi_answer(SmiOutput smi, Capture& capture) {
  const bool knows_the_bus = capture.answer(kPciProbe) != nullptr;
  Probe& probe = smi.probe;
  if (smi.found_no_gpu && smi.report.gpus.empty() && !knows_the_bus) {
    probe.status = ProbeStatus::failed;
    probe.detail = "No devices were found";
  }
  // Otherwise a GPU on the bus that was only left out would be one that the driver does not list.
  if (probe.status == ProbeStatus::ok && probe.detail && (knows_the_bus || smi.report.gpus.empty()))
    probe.status = ProbeStatus::unfinished;
  capture.answers.push_back({probe, std::move(smi.report)});
}

void finish_dump(const std::vector<std::string>& unseen, Time time, Capture& capture) {
  capture.report_id = random_uuid();
  capture.collected_at = format_time(time);
  capture.answers.push_back({{.name = kDumpProbe, .detail = "not seen: " + join(unseen, ", ")}});
}

SmiOutput smi_in(const BugReport& report) {
  std::string text;
  for (const BugReport::Section& section : report.sections()) {
    if (section.title.find("nvidia-smi ") != std::string_view::npos)
      text.append(section.text) += '\n';
  }
  if (auto smi = read_smi(text)) return std::move(*smi);
  const BugReport::Section* last = report.unfinished();
  return {{.name = kNvmlProbe,
           .status = ProbeStatus::unfinished,
           .detail = last != nullptr ? "the report ends in: " + one_line(last->title.substr(0, 80))
                                     : "the report has no output of nvidia-smi"}};
}

void read_bug_report(const BugReport& report, Capture& capture) {
  SmiOutput smi = smi_in(report);
  std::vector<std::string> unseen = smi.unseen;
  const auto stamp = parse_stamp(smi.timestamp.value_or("") + report.zone(), {});
  const Time time = time_of_dump(stamp ? stamp : report.latest_time());
  HostReport host = host_in(report);
  const PciReport bus = bus_in(report);
  const auto log = log_in(report, bus, time);
  if (log && log->boot_seconds && *log->boot_seconds <= time.time_since_epoch().count())
    host.node.uptime_ms = (time.time_since_epoch().count() - *log->boot_seconds) * 1000;
  capture.answers.push_back({{kHostProbe}, host});
  if (!bus.functions.empty()) capture.answers.push_back({{kPciProbe}, bus});
  if (std::ranges::none_of(bus.functions,
                           [](auto& one) { return one.device.pci->link.max_width.has_value(); }))
    unseen.emplace_back("PCIe slots");
  add_smi_answer(std::move(smi), capture);
  if (log) {
    capture.answers.push_back({{.name = kKernelLogProbe, .detail = log->doubt}, log->report});
    capture.answers.push_back(
        {{.name = kHistoryProbe, .detail = "a bug report has only the last few boots"},
         HistoryReport{}});
  } else {
    unseen.emplace_back("kernel log");
  }
  unseen.insert(unseen.end(), {"CUDA", "adapters"});
  finish_dump(unseen, time, capture);
}

}  // namespace

std::optional<Capture> capture_of_dump(std::string_view text, const std::string& name) {
  constexpr std::size_t kRoomForAPrompt = 8 * kKiB;
  std::string plain;
  if (text.find(kNoBreakSpace) != std::string_view::npos) text = plain = with_plain_spaces(text);
  Capture capture{.hostname = one_line(name)};
  if (text.substr(0, kRoomForAPrompt).find(kBugReportStart) != std::string_view::npos) {
    read_bug_report(BugReport(text), capture);
    return capture;
  }
  std::optional<SmiOutput> smi = read_smi(text);
  if (!smi) return std::nullopt;
  std::vector<std::string> unseen = smi->unseen;
  unseen.insert(unseen.end(), {"PCIe slots", "kernel log", "CUDA", "adapters"});
  const Time time = time_of_dump(parse_stamp(smi->timestamp.value_or(""), current_time()));
  add_smi_answer(std::move(*smi), capture);
  finish_dump(unseen, time, capture);
  return capture;
}

}  // namespace gpuinv
