#include "sources/node_memory/recall.h"

#include "base/find.h"
#include "health/common_rules.h"
#include "inventory/queries.h"
#include "sources/kernel_log/kernel_log.h"
#include "sources/node_memory/cards.h"
#include "sources/node_memory/marks.h"
#include "sources/node_memory/rates.h"

namespace gpuinv {
namespace {

// The log's probe starts from the stored faults of this boot, so its list replaces them.
void take_in_log(const Capture& capture, const HistoryReport& history, NodeMemory& memory) {
  const auto* log = capture.report<KernelLogReport>();
  if (log == nullptr || !log->position) {
    if (memory.log.boot_id != history.boot_id) memory.log = {history.boot_id};
    return;
  }
  memory.log = *log->position;
  std::erase_if(memory.faults,
                [&](auto& logged) { return logged.fault.boot_id == memory.log.boot_id; });
  memory.faults.insert(memory.faults.end(), log->faults.begin(), log->faults.end());
  bound(memory.faults);
}

void put_faults_on_cards(NodeMemory& memory) {
  for (LoggedFaults* list : {&memory.faults, &memory.tests}) {
    for (LoggedFault& logged : *list) {
      Fault& fault = logged.fault;
      if (const RememberedCard* card = card_of(fault, memory)) {
        fault.device = card->identity.id;
        fault.serial = card->identity.serial;
        fault.slot = card->identity.slot;
      }
    }
  }
}

void clear_logged_faults(const Mark& mark, NodeMemory& memory) {
  for (LoggedFault& logged : memory.faults) {
    const Fault& fault = logged.fault;
    const bool came_before = fault.boot_id == mark.boot_id
                                 ? logged.last.sequence < mark.moment.sequence
                                 : fault.boot_id != memory.log.boot_id;
    logged.cleared =
        logged.cleared || (came_before && is_about(mark, fault.device, fault.pci_address));
  }
}

void apply_mark(const Mark& mark, NodeMemory& memory) {
  apply_to_tests(mark, memory.tests);
  if (mark.kind != MarkKind::clear) return;
  clear_logged_faults(mark, memory);
  forget_adapters({mark.device, mark.pci_address}, memory);
  std::erase_if(memory.cards, [&](const RememberedCard& card) {
    const bool was_meant = card.is_gone && contains(mark.gone_cards, card.identity.id);
    if (was_meant) note_removal(card.identity, memory);
    return was_meant;
  });
}

// The disk was cloned, or the machine rebuilt around it. Nothing of the old machine holds for this
// one, but a card's faults are its own, and it may have come along.
NodeMemory for_another_machine(NodeMemory old, const MachineIdentity& now) {
  NodeMemory memory{.applied_marks = std::move(old.applied_marks),
                    .dormant = std::move(old.dormant),
                    .generation = old.generation,
                    .is_partial = old.is_partial};
  for (const LoggedFaults* list : {&old.faults, &old.tests}) {
    std::ranges::copy_if(*list, std::back_inserter(memory.dormant), [](const LoggedFault& logged) {
      const Fault& fault = logged.fault;
      return fault.severity != Severity::info && fault.device && names_a_card(*fault.device);
    });
  }
  bound(memory.dormant);
  if (is_same_machine(old.machine, now, true))
    memory.former_cards = old.former_cards.empty() ? old.cards : old.former_cards;
  // A guest that keeps its name was resized, and its collector must not miss the cards that it had.
  if (old.machine.is_virtual && old.machine.hostname == now.hostname) {
    for (const RememberedCard& card : old.cards) note_removal(card.identity, memory);
  }
  return memory;
}

// Finding one of its former cards shows that the machine was only renamed. Finding only other cards
// shows that it is a clone.
void settle_former_cards(const Inventory& inventory, NodeMemory& memory) {
  if (std::ranges::none_of(inventory.devices, [](auto& one) { return one.pci && one.uuid; }))
    return;
  auto former = std::exchange(memory.former_cards, {});
  if (shares_a_card(former, inventory)) memory.cards = std::move(former);
}

void wake_dormant_faults(const Inventory& inventory, NodeMemory& memory) {
  const auto awake = std::ranges::stable_partition(memory.dormant, [&](const LoggedFault& logged) {
    return find_device(inventory, logged.fault.device.value_or("")) == nullptr;
  });
  // They go to the front, since they are older than all that this machine has seen.
  for (auto logged = awake.end(); logged != awake.begin();) {
    LoggedFaults& list = (--logged)->fault.kind == FaultKind::test ? memory.tests : memory.faults;
    list.insert(list.begin(), *logged);
  }
  memory.dormant.erase(awake.begin(), awake.end());
}

void note_recoveries(const Inventory& inventory, NodeMemory& memory) {
  for (const Device& device : inventory.devices) {
    if (!device.pci || !device.nvidia || !device.nvidia->recovery_action) continue;
    note_recovery_action(memory.faults, memory.log.boot_id, device.pci->address,
                         *device.nvidia->recovery_action);
  }
}

std::optional<bool> is_joining_fabric(const Device& device) {
  if (!device.nvidia || !device.nvidia->fabric_state) return std::nullopt;
  return device.nvidia->fabric_state == "in_progress";
}

// Healthy GPUs join the fabric anew, or are slowed by heat, for a moment now and then. One scan
// cannot tell that from a state that lasts.
void note_since(std::optional<bool> holds, std::int64_t clock_ms,
                std::optional<std::int64_t>& since_ms) {
  if (holds == true) fill(since_ms, clock_ms);
  if (holds == false) since_ms.reset();
}

}  // namespace

std::int64_t clock_of(const Capture& capture) {
  const auto* history = capture.report<HistoryReport>();
  if (history != nullptr && history->uptime_ms) return *history->uptime_ms;
  return Duration(parse_time(capture.collected_at).value_or(Time{}).time_since_epoch()).count();
}

Marks marks_of_this_machine(const HistoryReport& history, const Inventory& inventory) {
  const bool has_its_cards = shares_a_card(history.memory.cards, inventory);
  Marks own;
  std::ranges::copy_if(history.marks, std::back_inserter(own), [&](const Mark& mark) {
    const bool names_a_card_here = mark.device && names_a_card(*mark.device) &&
                                   find_device(inventory, *mark.device) != nullptr;
    return names_a_card_here || is_same_machine(mark.machine.value_or(history.memory.machine),
                                                history.machine, has_its_cards);
  });
  return own;
}

NodeMemory recall(const Capture& capture, const Inventory& inventory) {
  const auto* report = capture.report<HistoryReport>();
  HistoryReport history = report != nullptr ? *report : HistoryReport{};
  const Marks marks = marks_of_this_machine(history, inventory);
  NodeMemory memory = std::move(history.memory);
  if (!is_same_machine(memory.machine, history.machine, shares_a_card(memory.cards, inventory)))
    memory = for_another_machine(std::move(memory), history.machine);
  memory.generation = std::min<std::int64_t>(memory.generation, INT64_MAX - 1) + 1;
  history.machine.is_virtual = inventory.node.virtual_machine.value_or(memory.machine.is_virtual);
  memory.machine = history.machine;
  // Release 0.2.0 kept passes among the faults.
  std::erase_if(memory.tests, [](auto& test) { return test.fault.severity == Severity::info; });
  settle_former_cards(inventory, memory);
  wake_dormant_faults(inventory, memory);
  take_in_log(capture, history, memory);
  if (probe_is_ok(inventory, kPciProbe)) {  // What was not seen is not known to be gone.
    update_cards(inventory, memory);
    for (RememberedCard& card : memory.cards) {
      const Device* device = device_of(card, inventory);
      if (device == nullptr) continue;
      take_sample(*device, clock_of(capture), card);
      note_since(is_joining_fabric(*device), clock_of(capture), card.fabric_wait_began_ms);
      note_since(is_held_by_heat(inventory, *device), clock_of(capture),
                 card.held_by_heat_since_ms);
    }
  }
  put_faults_on_cards(memory);
  // Not all that has a display's class is a GPU.
  std::erase_if(memory.faults, [](auto& logged) {
    return logged.fault.kind == FaultKind::aer && !logged.fault.device && !logged.fault.component;
  });
  for (const Mark& mark : marks) {
    if (!contains(memory.applied_marks, mark.id)) apply_mark(mark, memory);
    // The log's probe may have started from an older memory, or from none.
    if (mark.kind == MarkKind::clear && mark.boot_id == memory.log.boot_id)
      clear_logged_faults(mark, memory);
  }
  // Another machine's marks are listed as applied too, or a later scan would apply them.
  // Those that could not be read stay listed, for the same reason.
  if (!history.is_unreadable) memory.applied_marks.clear();
  for (const Mark& mark : history.marks) {
    if (!contains(memory.applied_marks, mark.id)) memory.applied_marks.push_back(mark.id);
  }
  put_faults_on_cards(memory);
  note_recoveries(inventory, memory);
  if (const OptionalText clique = clique_of(inventory)) memory.clique = clique;
  update_adapters(capture, inventory, memory);
  prune_removals(memory);
  return memory;
}

}  // namespace gpuinv
