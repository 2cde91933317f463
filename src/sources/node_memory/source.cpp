#include "sources/node_memory/source.h"

#include "base/find.h"
#include "inventory/queries.h"
#include "scan/asker.h"
#include "scan/sysfs.h"
#include "sources/host/kernel.h"
#include "sources/kernel_log/logged_fault.h"
#include "sources/node_memory/cards.h"
#include "sources/node_memory/files.h"
#include "sources/node_memory/marks.h"
#include "sources/node_memory/rates.h"
#include "sources/node_memory/recall.h"

namespace gpuinv {
namespace {

void probe_history(Progress<HistoryReport>& progress, const ProbeContext& context) {
  HistoryReport& report = progress.report;
  report.machine = read_machine(context.sysroot);
  report.boot_id = read_boot_id(context.sysroot);
  report.uptime_ms = read_uptime_ms(context.sysroot);
  if (const auto note = ServiceFile{context.state_dir, context.run_dir}.load()) {
    report.service = note->status;
  }
  try {
    const MemoryFolders folders{context.sysroot, context.state_dir, context.run_dir};
    auto marks = load_marks(folders);
    report.marks = std::move(marks.content);
    auto memory = load_memory(folders);
    report.memory = std::move(memory.content);
    report.is_damaged = memory.damage.has_value();
    progress.probe.detail = memory.damage ? memory.damage : marks.damage;
    if (const auto& error = marks.read_error ? marks.read_error : memory.read_error) {
      report.is_unreadable = true;
      throw ProbeStop(ProbeStatus::absent, error->what());
    }
    if (!is_there(context.state_dir / kMemoryFile))
      progress.probe.detail = "no agent keeps a memory here, so earlier boots are not known";
  } catch (const FileError& error) {
    throw ProbeStop(ProbeStatus::unfinished, error.what());
  }
}

// Whether the fault no longer concerns this node: its card has been replaced, or went before this
// boot, or has gone and is not missed, or could not start and now has.
bool is_overtaken(const LoggedFault& logged, const NodeMemory& memory, const Inventory& inventory) {
  const Fault& fault = logged.fault;
  const RememberedCard* card = card_of(fault, memory);
  const Device* device = card != nullptr ? device_of(*card, inventory) : nullptr;
  if (device == nullptr) {
    if (fault.device && find_device(inventory, *fault.device) != nullptr)
      return false;  // It has no address.
    // An adapter is also taken off the list when its driver fails, which is what its fault tells.
    const bool was_removed = !fault.component && find_by(memory.removed, &CardIdentity::pci_address,
                                                         fault.pci_address) != nullptr;
    return fault.boot_id != memory.log.boot_id ||
           (card == nullptr && (fault.device || was_removed));
  }
  using enum Presence;
  return logged.failed_to_start &&
         !contains(std::array{unclaimed, unlisted, lost, not_responding}, device->presence);
}

void finish_history(const Capture& capture, Inventory& inventory) {
  const auto* history = capture.report<HistoryReport>();
  if (history == nullptr) return;
  inventory.service = history->service;
  const NodeMemory memory = recall(capture, inventory);
  name_silent_devices(memory, inventory);
  if (!clique_of(inventory)) inventory.node.last_clique = memory.clique;
  const Marks marks = marks_of_this_machine(*history, inventory);
  for (Device& device : inventory.devices) device.last_test = last_test_of(device, marks);
  const auto minutes_of = [&](std::optional<std::int64_t> since_ms) -> std::optional<int> {
    if (!since_ms) return std::nullopt;
    return static_cast<int>(std::clamp(minutes_since({*since_ms}, clock_of(capture)), 0., 1e6));
  };
  for (const RememberedCard& card : memory.cards) {
    if (card.is_gone) inventory.vanished_devices.push_back(card.identity);
    for (Device& device : inventory.devices) {
      if (&device != device_of(card, inventory)) continue;
      fill_rates(card, clock_of(capture), device);
      if (device.nvidia) device.nvidia->fabric_wait_minutes = minutes_of(card.fabric_wait_began_ms);
      device.readings.held_by_heat_minutes = minutes_of(card.held_by_heat_since_ms);
    }
  }
  inventory.removed_cards = memory.removed;
  fill_adapters(capture, memory, inventory);
  LoggedFaults all = memory.faults;
  all.insert(all.end(), memory.tests.begin(), memory.tests.end());
  for (LoggedFault& logged : all)
    logged.cleared = logged.cleared || is_overtaken(logged, memory, inventory);
  inventory.faults = judge_faults(all, memory.log.boot_id);
}

}  // namespace

Source history_source() {
  return {.name = kHistoryProbe,
          .serves = need::kHealth | need::kFaults,
          .ask = asked_by(probe_history),
          .finish = finish_history,
          .rules = {&kFaultsRule, &kErrorRateRule}};
}

}  // namespace gpuinv
