#include "render/faults.h"

#include <fmt/core.h>

#include "base/text.h"
#include "inventory/queries.h"
#include "render/columns.h"

namespace gpuinv {
namespace {

std::string time_ago(std::chrono::seconds age) {
  using namespace std::chrono;
  if (age < minutes(2)) return "just now";
  if (age < hours(2)) return fmt::format("{} minutes ago", floor<minutes>(age).count());
  if (age < days(2)) return fmt::format("{} hours ago", floor<hours>(age).count());
  return fmt::format("{} days ago", floor<days>(age).count());
}

std::string when_of(const Fault& fault, std::optional<Time> now = std::nullopt) {
  if (!fault.time) {
    return fault.uptime_ms ? fmt::format("{} s after boot", *fault.uptime_ms / 1000)
                           : "At an unknown time";
  }
  const auto time = parse_time(*fault.time);
  return now && time ? fmt::format("{} ({})", *fault.time, time_ago(*now - *time)) : *fault.time;
}

std::string where_of(const Fault& fault) {
  std::vector<std::string> parts;
  if (fault.pci_address) parts.push_back(to_string(*fault.pci_address));
  if (fault.slot) parts.push_back("slot " + *fault.slot);
  if (fault.serial) parts.push_back("serial " + *fault.serial);
  if (fault.device && (parts.empty() || !fault.device->starts_with("pci-")))
    parts.push_back(*fault.device);
  return parts.empty() ? "not named" : join(parts, ", ");
}

std::string_view label_of(const Fault& fault) {
  if (fault.component == Component::adapter) return "Adapter";
  if (fault.component == Component::port) return "Port";
  return fault.kind == FaultKind::sxid ? "Switch" : "GPU";
}

std::string who_of(const GpuProcess& process) {
  std::vector<std::string> parts;
  if (const OptionalText job = job_of(process)) parts.push_back(*job);
  if (process.user) parts.push_back("user " + *process.user);
  parts.push_back(fmt::format("process {}{}", process.pid, if_known(process.name, " ({})")));
  return join(parts, ", ");
}

std::string_view whose_fault(Blame blame) {
  if (blame == Blame::job) return "the job";
  if (blame == Blame::hardware) return "the hardware";
  return blame == Blame::software ? "the driver or firmware" : "not known";
}

std::string how_often(const Fault& fault) {
  std::vector<std::string> parts;
  if (fault.occurrences) {
    parts.push_back(fault.occurrences == 1 ? "once" : fmt::format("{} times", *fault.occurrences));
    if (fault.pci_address && fault.kind != FaultKind::sxid && fault.component != Component::port)
      parts.back() += " on this card";
  }
  if (fault.recurring == true) parts.emplace_back("at least 3 times within 30 days");
  if (fault.count > 1) {
    parts.push_back(fmt::format(
        "{} lines in the log{}", fault.count,
        fault.last_time != fault.time ? ", until " + fault.last_time.value_or("later") : ""));
  }
  return join(parts, "; ");
}

std::string paragraph_on(const Fault& fault, std::optional<Time> now) {
  constexpr std::size_t kIndent = 10;
  std::string text = fmt::format("\n{}: {}{}\n", one_line(when_of(fault, now)),
                                 name_of(fault.severity), fault.active ? "" : ", over");
  const auto line = [&](std::string_view label, std::string_view value) {
    if (!value.empty())
      text += fmt::format("  {:<{}}{}\n", label, kIndent - 2, wrap(value, kIndent));
  };
  line(label_of(fault), where_of(fault));
  line("What", describe(fault));
  line("Blame", whose_fault(fault.blame));
  if (fault.process) line(fault.process->job ? "Job" : "Who", who_of(*fault.process));
  line("Seen", how_often(fault));
  line("Detail", fault.detail.value_or(""));
  if (fault.active) line("Do", advice_on(fault));
  return text;
}

}  // namespace

std::string render_faults(std::vector<Fault> faults, std::optional<Time> now) {
  constexpr std::size_t kMostNotices = 10;
  std::ranges::stable_sort(faults, std::greater(), [](const Fault& fault) {
    return fault.active ? fault.severity : Severity::info;
  });
  std::string text;
  std::size_t notices = 0;
  for (const Fault& fault : faults) {
    // Mere notices must not push what matters off the screen.
    if (fault.severity != Severity::info || ++notices <= kMostNotices)
      text += paragraph_on(fault, now);
  }
  if (notices <= kMostNotices) return text;
  return text + fmt::format("\nAnd {} that the node need not mind. --brief and --json list all.\n",
                            count_of(notices - kMostNotices, "older fault"));
}

std::string render_passes(const std::vector<const Device*>& passed) {
  std::string text = passed.empty() ? "" : "\nPassed their last `gpuinv test`:\n";
  for (const Device* device : passed) {
    const LastTest& test = *device->last_test;
    std::string line = fmt::format("{}  {}  {}", place_of(*device), test.time.value_or("-"),
                                   test.detail.value_or(""));
    if (test.burn_in_seconds > 0)
      line += ", burn-in of " + format_duration(std::chrono::seconds(*test.burn_in_seconds));
    text += "  " + one_line(line) + '\n';
  }
  return text;
}

std::string render_faults_briefly(const std::vector<Fault>& faults, std::string_view prefix) {
  std::string text;
  for (const Fault& fault : faults) {
    text += one_line(fmt::format("{}{} {} {}", prefix, when_of(fault),
                                 fault.pci_address ? to_string(*fault.pci_address) : "-",
                                 describe(fault))) +
            '\n';
  }
  return text;
}

}  // namespace gpuinv
