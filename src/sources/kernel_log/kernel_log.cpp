#include "sources/kernel_log/kernel_log.h"

#include "base/find.h"
#include "scan/asker.h"
#include "scan/sysfs.h"
#include "sources/host/kernel.h"
#include "sources/kernel_log/fold.h"
#include "sources/kernel_log/kmsg.h"
#include "sources/node_memory/files.h"
#include "sources/processes/owner.h"

namespace gpuinv {
namespace {

std::vector<PciAddress> gpus_below(const PciAddress& port, const Path& bus) {
  std::vector<PciAddress> gpus;
  for (const std::string& name : list_folder(bus)) {
    std::error_code ignored;
    const Path chain = std::filesystem::read_symlink(bus / name, ignored);
    const auto address = parse_pci_address(name);
    if (!address || (!is_same_card(address, port) && !contains(chain, to_string(port)))) continue;
    const std::string kind = read_text(bus / name / "class").value_or("");
    if ((kind.starts_with("0x03") || kind.starts_with("0x12")) && !is_there(bus / name / "physfn"))
      gpus.push_back(*address);
  }
  return gpus;
}

// An error that a port reports is one of every GPU below it.
void add_for_each(const std::vector<PciAddress>& gpus, LogMessage parsed, const LogTime& moment,
                  FaultFold& fold) {
  // Another card in the place of one of these would not mend a link that they share.
  if (gpus.size() > 1 && parsed.meaning.severity == Severity::critical)
    parsed.meaning.blame = Blame::unknown;
  for (const PciAddress& gpu : gpus) {
    parsed.address = gpu;
    fold.add(parsed, moment);
  }
}

// A host's driver may refuse a virtual function, whose faults concern only the guest that has it.
bool concerns_a_guest(const LogMessage& parsed, const Path& bus) {
  return (parsed.meaning.failed_to_start || parsed.component) && parsed.address &&
         is_there(bus / to_string(*parsed.address) / "physfn");
}

// The kernel's records are stamped by a clock that stands still during a suspend.
std::int64_t log_clock_ms(const Path& sysroot, const Kmsg& log) {
  const auto uptime = log.is_plain_file() ? read_uptime_ms(sysroot) : std::nullopt;
  return uptime.value_or(
      std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch()).count());
}

// The log is a ring, so what the agent has read in this boot may no longer be in it.
KernelLogReport where_the_agent_left_off(const ProbeContext& context) {
  KernelLogReport start{LogPosition{read_boot_id(context.sysroot)}};
  try {
    NodeMemory memory = load_memory({context.sysroot, context.state_dir, context.run_dir}).content;
    if (!memory.log.boot_id || memory.log.boot_id != start.position->boot_id) return start;
    std::erase_if(memory.faults,
                  [&](auto& logged) { return logged.fault.boot_id != memory.log.boot_id; });
    return {memory.log, std::move(memory.faults)};
  } catch (const FileError&) {
    return start;  // The history probe reports this error.
  }
}

void probe_kernel_log(Progress<KernelLogReport>& progress, const ProbeContext& context) {
  KernelLogReport report = where_the_agent_left_off(context);
  const std::int64_t first_unread = report.position->next_sequence;
  try {
    read_log(context.sysroot, *report.position, report.faults);
  } catch (const FileError& error) {
    const bool is_denied = error.error_number() == EPERM || error.error_number() == EACCES;
    throw ProbeStop(
        error.is_shortage() ? ProbeStatus::unfinished : ProbeStatus::absent,
        std::string(error.what()) + (is_denied ? "; that takes root or CAP_SYSLOG" : ""));
  }
  if (const std::int64_t lost = report.position->records_lost; lost > 0) {
    progress.probe.detail = fmt::format(
        "the log was overrun: {} records were overwritten before anyone read them", lost);
  }
  progress.report = std::move(report);
  bool is_unpublished = true;
  for (LoggedFault& logged : progress.report.faults) {
    std::optional<GpuProcess>& process = logged.fault.process;
    if (!process || process->user || logged.last.sequence < first_unread) continue;
    if (std::exchange(is_unpublished, false)) progress.publish();  // The user look-up can hang.
    announce("looking up a process");
    find_owner(context.sysroot, *process, logged.last.uptime_ms);
  }
}

}  // namespace

void read_log(const Path& sysroot, LogPosition& position, LoggedFaults& faults) {
  Kmsg log(kernel_log_file(sysroot));
  const std::int64_t now_ms =
      std::chrono::floor<Duration>(std::chrono::system_clock::now().time_since_epoch()).count();
  const std::int64_t boot_ms = now_ms - log_clock_ms(sysroot, log);
  const std::int64_t first_unread = position.next_sequence;
  const Path bus = sysroot / "sys/bus/pci/devices";
  std::map<PciAddress, std::vector<PciAddress>> below;  // A port can flood the log.
  FaultFold fold(position.boot_id, faults);
  LogContext context;
  while (const auto record = log.next()) {
    if (record->sequence < first_unread) continue;
    // The first record is only the kernel's name.
    position.records_lost += std::max<std::int64_t>(
        record->sequence - std::max<std::int64_t>(position.next_sequence, 1), 0);
    position.next_sequence = std::max(position.next_sequence, record->sequence + 1);
    const auto parsed =
        record->is_the_kernels ? parse_message(record->message, context) : std::nullopt;
    // The scan knows better which card is where.
    if (!parsed || parsed->role == LogMessage::Role::uuid ||
        parsed->role == LogMessage::Role::serial)
      continue;
    if (concerns_a_guest(*parsed, bus)) continue;
    const LogTime moment{record->uptime_ms, std::min(boot_ms + record->uptime_ms, now_ms) / 1000,
                         record->sequence};
    if (parsed->may_be_no_gpu) {
      const PciAddress port = *parsed->address;
      if (!below.contains(port)) below[port] = gpus_below(port, bus);
      add_for_each(below[port], *parsed, moment, fold);
    } else {
      fold.add(*parsed, moment);
    }
  }
  faults = std::move(fold.faults());
}

Source kernel_log_source() {
  return {.name = kKernelLogProbe,
          .serves = need::kHealth | need::kFaults,
          .ask = asked_by(probe_kernel_log)};
}

}  // namespace gpuinv
