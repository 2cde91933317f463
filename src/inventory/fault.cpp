#include "inventory/fault.h"

#include <fmt/core.h>

#include "inventory/queries.h"

namespace gpuinv {
namespace {

// A fault that outlasts a reboot follows its card, which may have another address by now.
std::string word_to_clear(const Fault& fault) {
  const bool follows_its_card = fault.kind == FaultKind::test || fault.recurring == true;
  if (follows_its_card && fault.device && names_a_card(*fault.device)) return *fault.device;
  return fault.pci_address ? to_string(*fault.pci_address) : "--all";
}

}  // namespace

std::string describe(const Fault& fault) {
  if (!fault.code) return fault.message;
  return fmt::format("{} {}: {}", fault.kind == FaultKind::sxid ? "SXid" : "Xid", *fault.code,
                     fault.message);
}

std::string describe(const CardIdentity& card) {
  return fmt::format("{} had {}{}{}{}{}{}", to_string(card.pci_address),
                     card.name.value_or("a card"), card.slot ? " in slot " + *card.slot : "",
                     card.location ? " at " + describe(*card.location) : "",
                     card.serial ? ", serial " + *card.serial : "",
                     card.part_number ? ", part " + *card.part_number : "",
                     card.last_seen ? ", until " + *card.last_seen : "");
}

Duration burn_in_of(const Fault& fault) {
  const auto began = parse_time(fault.time.value_or(""));
  const auto found = parse_time(fault.last_time.value_or(""));
  return fault.kind == FaultKind::test && began && found ? *found - *began : Duration{};
}

std::string advice_on(const Fault& fault) {
  const bool urgent = fault.severity == Severity::critical;
  const std::string clear = fmt::format("`gpuinv clear {}`", word_to_clear(fault));
  if (fault.kind == FaultKind::test && fault.severity != Severity::info) {
    const Duration burn_in = burn_in_of(fault);
    const std::string test = fmt::format(
        "`gpuinv test{}`", burn_in > Duration{} ? " --duration " + format_duration(burn_in) : "");
    if (!urgent) return fmt::format("Mend the cause and run {} again, or run {}.", test, clear);
    return fmt::format(
        "Reset the GPU and run {} again; a pass gives it back. If it fails again, replace the "
        "card. Run `gpuinv pause` before a reset.",
        test);
  }
  if (fault.component == Component::port) {
    return "Find what is below this port with `lspci -t`. If it is a GPU, run `gpuinv check` on "
           "the node.";
  }
  if (fault.component == Component::adapter && fault.severity != Severity::info) {
    return fmt::format(
        "Check the adapter's firmware, cable and cooling. If it stays silent, power-cycle the "
        "node. If all is well, run {}.",
        clear);
  }
  if (fault.action == Remedy::replace) {
    return fmt::format("Replace the card. To use it all the same, run {}.", clear);
  }
  if (fault.action == Remedy::reboot) {
    return urgent ? "Reboot the node. If it comes back, reseat the card and check its power."
                  : "Reboot the node when it is idle.";
  }
  if (fault.action == Remedy::reset) {
    return fmt::format(
        "Reset {}{} and run {}, or reboot the node. Run `gpuinv pause` before a reset.",
        fault.kind == FaultKind::sxid ? "all GPUs and switches" : "the GPU",
        urgent ? "" : " when it is idle", clear);
  }
  if (fault.severity != Severity::info) {
    return fmt::format("Watch whether it comes back. If all is well, run {}.", clear);
  }
  return fault.blame == Blame::job ? "The node needs nothing. The job's owner should debug it."
                                   : "The node needs nothing.";
}

std::optional<std::string> job_of(const GpuProcess& process) {
  if (!process.job) return std::nullopt;
  if (process.scheduler == Scheduler::slurm) return "Slurm job " + *process.job;
  if (process.scheduler == Scheduler::htcondor) return "HTCondor " + *process.job;
  return process.scheduler == Scheduler::kubernetes ? "pod " + *process.job : *process.job;
}

}  // namespace gpuinv
