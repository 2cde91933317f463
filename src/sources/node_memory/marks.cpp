#include "sources/node_memory/marks.h"

#include <algorithm>
#include <utility>

#include "base/find.h"
#include "base/ids.h"
#include "base/text.h"
#include "inventory/queries.h"
#include "sources/host/kernel.h"
#include "sources/node_memory/recall.h"

namespace gpuinv {
namespace {

bool covers_speeds(const std::vector<std::string>& all, const std::vector<std::string>& some) {
  return std::ranges::all_of(some, [&](const std::string& name) { return contains(all, name); });
}

// Whether the mark ends a test's failure or warning that took this much burn-in to appear, and in
// which the card was behind its siblings in these speeds.
bool ends_test_of(const Mark& mark, std::int64_t burn_in_seconds,
                  const std::vector<std::string>& behind) {
  if (mark.kind == MarkKind::clear) return true;
  return (mark.kind == MarkKind::pass || mark.kind == MarkKind::warning) &&
         mark.burn_in_seconds.value_or(0) >= burn_in_seconds &&
         covers_speeds(mark.compared, behind);
}

// Whether the later mark says all that the earlier one did.
bool is_repeated_by(const Mark& earlier, const Mark& later) {
  return later.kind == earlier.kind && later.device == earlier.device &&
         later.pci_address == earlier.pci_address && earlier.gone_cards.empty() &&
         later.burn_in_seconds >= earlier.burn_in_seconds &&
         covers_speeds(later.compared, earlier.compared) &&
         covers_speeds(later.behind, earlier.behind);
}

// Whether the earlier mark is a fault that the later one ends.
bool is_ended_by(const Mark& earlier, const Mark& later) {
  return (earlier.kind == MarkKind::failure || earlier.kind == MarkKind::warning) &&
         is_about(later, earlier.device, earlier.pci_address) &&
         ends_test_of(later, earlier.burn_in_seconds.value_or(0), earlier.behind);
}

// The file stays short, but never at the price of a fault that stands. What has been ended goes
// before what ended it, since the oldest goes first.
void bound_marks(Marks& marks) {
  constexpr std::size_t kMostMarks = 200;
  for (auto mark = marks.begin(); mark != marks.end() && marks.size() > kMostMarks;) {
    const bool is_spent = std::any_of(mark + 1, marks.end(), [&](const Mark& later) {
      return is_repeated_by(*mark, later) || is_ended_by(*mark, later);
    });
    mark = is_spent ? marks.erase(mark) : mark + 1;
  }
  for (auto mark = marks.begin(); mark != marks.end() && marks.size() > kMostMarks;) {
    const bool is_fault = mark->kind == MarkKind::failure || mark->kind == MarkKind::warning;
    mark = is_fault || mark + 1 == marks.end() ? mark + 1 : marks.erase(mark);
  }
}

void add_mark(const Path& sysroot, Marks& marks, Mark mark) {
  mark.id = random_uuid();
  mark.machine = read_machine(sysroot);
  mark.moment.unix_seconds = current_time().time_since_epoch().count();
  // Failures and warnings are worth keeping as history, but repeats of the others are not.
  if (mark.kind == MarkKind::pass || mark.kind == MarkKind::clear)
    std::erase_if(marks, [&](const Mark& old) { return is_repeated_by(old, mark); });
  marks.push_back(std::move(mark));
  bound_marks(marks);
}

MarkKind kind_of_mark_for(TestVerdict result) {
  if (result == TestVerdict::failed) return MarkKind::failure;
  return result == TestVerdict::warned ? MarkKind::warning : MarkKind::pass;
}

// A test's fault stores the start of its burn-in as `first`, and the time of failure as `last`.
std::int64_t burn_in_seconds_of(const LoggedFault& test) {
  return time_between({.unix_seconds = test.first.unix_seconds}, test.last) /
         std::chrono::seconds(1);
}

LoggedFault fault_found_by(const Mark& mark) {
  Fault fault{.boot_id = mark.boot_id,
              .kind = FaultKind::test,
              .pci_address = mark.pci_address,
              .device = mark.device,
              .severity = Severity::warning,
              .message = "`gpuinv test` warned of it",
              .detail = mark.message};
  if (mark.kind == MarkKind::failure) {
    fault.message = "it failed `gpuinv test`";
    fault.severity = Severity::critical;
    fault.blame = Blame::hardware;
    fault.action = Remedy::reset;
  }
  const std::int64_t seconds = mark.burn_in_seconds.value_or(0);
  const auto earlier = [](std::optional<std::int64_t> time, std::int64_t by) {
    return time ? std::optional(std::max(*time, by) - by) : std::nullopt;
  };
  return {.fault = fault,
          .first = {earlier(mark.moment.uptime_ms, seconds * 1000),
                    earlier(mark.moment.unix_seconds, seconds)},
          .last = mark.moment,
          .behind = mark.behind};
}

// Whatever ends the later one ends the earlier one too, so the earlier is only history.
bool is_outdone_by(const LoggedFault& earlier, const LoggedFault& later) {
  return !later.cleared && later.fault.device == earlier.fault.device &&
         later.fault.severity >= earlier.fault.severity &&
         burn_in_seconds_of(later) >= burn_in_seconds_of(earlier) &&
         covers_speeds(later.behind, earlier.behind);
}

// An epilog may test after every job. Only history is dropped, however many faults stand.
void bound_tests(LoggedFaults& tests) {
  constexpr std::size_t kMostTests = 100;
  for (auto test = tests.begin(); test != tests.end() && tests.size() > kMostTests;) {
    const bool is_history =
        test->cleared || std::any_of(test + 1, tests.end(), [&](const LoggedFault& later) {
          return is_outdone_by(*test, later);
        });
    test = is_history ? tests.erase(test) : test + 1;
  }
}

}  // namespace

bool Subject::covers(const OptionalText& id, const std::optional<PciAddress>& address) const {
  if (!device && !pci_address) return true;
  return (device && device == id) || (pci_address && is_same_card(pci_address, address));
}

bool is_about(const Mark& mark, const OptionalText& id, const std::optional<PciAddress>& address) {
  if (mark.device && id && names_a_card(*mark.device) && names_a_card(*id))
    return mark.device == id;
  return Subject{mark.device, mark.pci_address}.covers(id, address);
}

OptionalText record_test(const MemoryFolders& folders, const std::vector<TestOutcome>& outcomes) {
  return change_marks(folders, [&](Marks& marks) {
    for (const auto& [device, address, test, compared, behind] : outcomes) {
      add_mark(folders.sysroot, marks,
               {.kind = kind_of_mark_for(test.result),
                .device = device,
                .pci_address = address,
                .boot_id = read_boot_id(folders.sysroot),
                .moment = {.uptime_ms = read_uptime_ms(folders.sysroot)},
                .message = driver_text(test.detail.value_or("")),
                .burn_in_seconds = test.burn_in_seconds,
                .speeds = test.speeds,
                .conditions = test.conditions,
                .compared = compared,
                .behind = behind});
    }
  });
}

OptionalText record_clear(const MemoryFolders& folders, const Capture& capture,
                          const Inventory& inventory, const Subject& subject) {
  const NodeMemory memory = recall(capture, inventory);
  Mark mark{.device = subject.device,
            .pci_address = subject.pci_address,
            .boot_id = memory.log.boot_id,
            .moment = {.sequence = memory.log.next_sequence}};
  for (const RememberedCard& card : memory.cards) {
    if (card.is_gone && subject.covers(card.identity.id, card.identity.pci_address)) {
      mark.gone_cards.push_back(card.identity.id);
    }
  }
  return change_marks(folders, [&](Marks& marks) { add_mark(folders.sysroot, marks, mark); });
}

void apply_to_tests(const Mark& mark, LoggedFaults& tests) {
  for (LoggedFault& test : tests) {
    test.cleared = test.cleared || (is_about(mark, test.fault.device, test.fault.pci_address) &&
                                    ends_test_of(mark, burn_in_seconds_of(test), test.behind));
  }
  if (mark.kind != MarkKind::failure && mark.kind != MarkKind::warning) return;
  tests.push_back(fault_found_by(mark));
  bound_tests(tests);
}

std::optional<LastTest> last_test_of(const Device& device, const Marks& marks) {
  std::optional<LastTest> last;
  for (const Mark& mark : marks) {
    if (mark.device != device.id || mark.kind == MarkKind::clear) continue;
    TestVerdict result = TestVerdict::unrecognised;
    if (mark.kind == MarkKind::pass) result = TestVerdict::passed;
    if (mark.kind == MarkKind::warning) result = TestVerdict::warned;
    if (mark.kind == MarkKind::failure) result = TestVerdict::failed;
    last = {.result = result,
            .time = with_times({.last = mark.moment}).last_time,
            .burn_in_seconds = mark.burn_in_seconds,
            .detail = mark.message,
            .speeds = mark.speeds,
            .conditions = mark.conditions};
  }
  return last;
}

}  // namespace gpuinv
