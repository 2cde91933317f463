// A report holds the kernel's messages up to three times: in dmesg, in the journals of the last
// three boots, and in syslog's files. This makes one log of them, with each message once.

#include <unordered_map>

#include "base/find.h"
#include "sources/dumps/bug_report.h"
#include "sources/host/kernel.h"
#include "sources/kernel_log/reading.h"
#include "sources/kernel_log/saved_log.h"

namespace gpuinv {
namespace {

// The lines under a heading such as "  journalctl -b -1:".
std::string_view log_under(std::string_view scan, std::string_view heading) {
  if (!take_until(scan, heading)) return {};
  return trim(scan.substr(0, std::min(scan.find("\n  journalctl -b "), scan.find("\n  /"))));
}

struct ReportedLine {
  std::string_view message;
  std::optional<std::int64_t> uptime_ms;
};

ReportedLine message_of(std::string_view line) {
  take_until(line, " kernel: ");
  line = trim(line);
  std::string_view rest = line;
  const auto uptime =
      take(rest, "[") ? parse_uptime(trim(take_until(rest, "]").value_or(""))) : std::nullopt;
  return {uptime ? trim(rest) : line, uptime};
}

// Syslog's "Jan 31 02:58:11" would be taken for a time in the reader's zone.
std::string in_zone(std::string_view line, const std::string& zone) {
  constexpr std::size_t kStampSize = 15;
  std::string zoned(line);
  if (line.size() > kStampSize && line[kStampSize - 3] == ':' && line[kStampSize] == ' ')
    zoned.insert(kStampSize, zone);
  return zoned + '\n';
}

class LogJoiner {
 public:
  LogJoiner(const BugReport& report, Time now)
      : zone_(report.zone()),
        now_(now),
        dmesg_(report.text_of("dmesg:")),
        scan_(report.text_of("for NVIDIA kernel messages:")) {
    for (std::string_view rest = dmesg_; !rest.empty();) {
      const ReportedLine line = message_of(take_line(rest));
      if (line.message.find("NVRM") != std::string_view::npos ||
          line.message.find("nvidia-") != std::string_view::npos)
        in_dmesg_[line.message] = line.uptime_ms;
    }
  }

  bool has_present_boot() const { return !dmesg_.empty() || !journal(0).empty(); }

  // The files reach further back than the journals, and on into the present.
  std::string earlier_boots() const {
    std::string_view file;
    for (const char* name : {"/var/log/kern.log:", "/var/log/kernel.log:", "/var/log/messages:"}) {
      if (file.empty()) file = log_under(scan_, name);
    }
    std::string_view oldest;
    for (const int boot : {0, -1, -2}) oldest = journal(boot).empty() ? oldest : journal(boot);
    const auto journals_begin = time_of(take_line(oldest));
    std::string log(kBootMark);
    while (!file.empty()) {
      const std::string_view line = take_line(file);
      if (journals_begin && time_of(line) >= journals_begin) break;
      if (journals_begin || !in_dmesg_.contains(message_of(line).message))
        log += in_zone(line, zone_);
    }
    for (const int boot : {-2, -1}) {
      log += kBootMark;
      for (std::string_view rest = journal(boot); !rest.empty();)
        log += in_zone(take_line(rest), zone_);
    }
    return log;
  }

  // dmesg alone has the bus's errors, but it is a ring: the journal has what it has lost since.
  std::string present_boot() const {
    std::string log(kBootMark);
    for (std::string_view rest = journal(0); !rest.empty();) {
      const std::string_view line = take_line(rest);
      if (!in_dmesg_.contains(message_of(line).message)) log += in_zone(line, zone_);
    }
    return log.append(dmesg_);
  }

  // A line that both have ties dmesg's uptimes to the journal's dates.
  std::optional<std::int64_t> boot_seconds() const {
    std::string_view last;
    for (std::string_view rest = journal(0); !rest.empty();) {
      const std::string_view line = take_line(rest);
      if (in_dmesg_.contains(message_of(line).message)) last = line;
    }
    const auto time = time_of(last);
    const auto uptime = time ? in_dmesg_.at(message_of(last).message) : std::nullopt;
    return uptime ? std::optional(*time - *uptime / 1000) : std::nullopt;
  }

 private:
  static constexpr std::string_view kBootMark = "-- Boot --\n";

  std::string_view journal(int boot) const {
    return log_under(scan_, fmt::format("  journalctl -b -{}:", -boot));
  }

  std::optional<std::int64_t> time_of(std::string_view line) const {
    return parse_stamp(in_zone(line.substr(0, 64), zone_), now_);
  }

  std::string zone_;
  Time now_;
  std::string_view dmesg_;
  std::string_view scan_;
  // The messages of the kind that the report also picks from the other logs, with their last time.
  std::unordered_map<std::string_view, std::optional<std::int64_t>> in_dmesg_;
};

}  // namespace

std::optional<ReportedLog> log_in(const BugReport& report, const PciReport& bus, Time now) {
  const LogJoiner joiner(report, now);
  if (!joiner.has_present_boot()) return std::nullopt;
  // Nothing says that the same cards were there in earlier boots, so they are read apart.
  ReportedLog log{.report = {LogPosition{}, parse_saved_log(joiner.earlier_boots(), now).faults},
                  .boot_seconds = joiner.boot_seconds()};
  for (LoggedFault& logged : log.report.faults) {
    logged.fault.boot_id = "earlier-" + logged.fault.boot_id.value_or("");
    logged.cleared = true;
  }
  SavedLog present = parse_saved_log(joiner.present_boot(), now);
  if (present.doubt) log.doubt = "some lines that speak of a fault could not be taken in";
  for (LoggedFault& logged : present.faults) {
    const auto is_its_card = [&](const PciFunction& function) {
      return is_same_card(function.device.pci->address, logged.fault.pci_address);
    };
    // Another vendor's GPU, such as the processor's, is not among the devices.
    if (logged.fault.kind == FaultKind::driver && logged.fault.pci_address &&
        !logged.fault.component && !bus.functions.empty() &&
        std::ranges::none_of(bus.functions, is_its_card))
      continue;
    logged.fault.boot_id.reset();
    for (LogTime* moment : {&logged.first, &logged.last}) {
      if (log.boot_seconds && moment->uptime_ms)
        fill(moment->unix_seconds, *log.boot_seconds + *moment->uptime_ms / 1000);
    }
    log.report.faults.push_back(std::move(logged));
  }
  return log;
}

}  // namespace gpuinv
