#include "sources/kernel_log/logged_fault.h"

#include <algorithm>
#include <climits>
#include <map>

#include "sources/nvidia/recovery_action.h"

namespace gpuinv {
namespace {

// A hardware fault that a card has had this many times recurs.
constexpr int kTooOften = 3;

// Eight years of milliseconds, or seconds up to the year 9999.
std::int64_t within_reason(std::int64_t number) {
  return std::clamp<std::int64_t>(number, 0, 253'402'300'799);
}

// The same trouble on the same card, or at the same address where no card is known.
bool is_same_on_same_card(const Fault& one, const Fault& other) {
  return is_same_trouble(one, other) && one.device == other.device &&
         (one.device || one.pci_address == other.pci_address);
}

bool is_repeat(const LoggedFault& one, const LoggedFault& other) {
  return one.fault.pci_address == other.fault.pci_address &&
         is_same_trouble(one.fault, other.fault) && one.fault.boot_id == other.fault.boot_id &&
         (one.fault.pci_address || one.fault.device == other.fault.device);
}

// Merges it with its next repeat, if it has one. No count is lost.
bool merge_with_repeat(LoggedFaults& faults, LoggedFaults::iterator older) {
  const auto newer = std::find_if(
      older + 1, faults.end(), [&](const LoggedFault& other) { return is_repeat(*older, other); });
  if (newer == faults.end()) return false;
  older->fault.count = within_reason(older->fault.count) + within_reason(newer->fault.count);
  older->fault.process.reset();
  older->episodes = static_cast<int>(
      std::clamp<std::int64_t>(std::int64_t{older->episodes} + newer->episodes, 1, INT_MAX));
  if (newer->last.sequence > older->last.sequence) older->last = newer->last;
  // The merged fault is active if either was, and a reset ends it only if it would end both.
  if (newer->is_open()) {
    older->awaits_recovery =
        newer->awaits_recovery && (older->awaits_recovery || !older->is_open());
    older->recovered = older->cleared = false;
  } else if (!older->is_open()) {
    older->recovered = older->recovered || newer->recovered;
    older->cleared = older->cleared && newer->cleared;
  }
  faults.erase(newer);
  return true;
}

// A site can make any code critical, so even a notice may be what keeps a GPU from jobs.
bool still_stands(const LoggedFault& logged, const LoggedFaults& faults) {
  const Fault& fault = logged.fault;
  if (fault.boot_id != faults.back().fault.boot_id && fault.kind != FaultKind::test) return false;
  return !logged.cleared && (!logged.recovered || fault.action == Remedy::replace);
}

// Whether it is one of a card's hardware faults that together may ask for another card.
bool shows_recurrence(const LoggedFault& logged, const LoggedFaults& faults) {
  if (logged.fault.blame != Blame::hardware || logged.fault.severity == Severity::info)
    return false;
  std::int64_t all = 0;
  bool is_last_cleared = false;
  for (const LoggedFault& other : faults) {
    if (!is_same_on_same_card(logged.fault, other.fault)) continue;
    all += other.episodes;
    is_last_cleared = other.cleared;
  }
  return all >= kTooOften && !is_last_cleared;
}

// The first that can go without changing the verdict: the mildest, one that is over, the oldest.
LoggedFaults::iterator find_spare(LoggedFaults& faults) {
  constexpr int kMostCriticalOver = 50;
  const auto critical_over = std::ranges::count_if(faults, [&](const LoggedFault& logged) {
    return logged.fault.severity == Severity::critical && !still_stands(logged, faults);
  });
  const auto is_spare = [&](LoggedFaults::iterator logged) {
    const auto repeats = [&](const LoggedFault& other) { return is_repeat(*logged, other); };
    if (std::any_of(logged + 1, faults.end(), repeats)) return true;
    return !still_stands(*logged, faults) && !shows_recurrence(*logged, faults) &&
           (logged->fault.severity != Severity::critical || critical_over > kMostCriticalOver);
  };
  const auto weight = [&](LoggedFaults::iterator logged) {
    return std::pair(logged->fault.severity, still_stands(*logged, faults));
  };
  auto spare = faults.end();
  for (auto logged = faults.begin(); logged + 1 < faults.end(); ++logged) {
    if ((spare == faults.end() || weight(logged) < weight(spare)) && is_spare(logged))
      spare = logged;
  }
  return spare;
}

// The oldest of the mildest, on the device that has the most. So each device keeps its gravest.
LoggedFaults::iterator find_least_missed(LoggedFaults& faults) {
  std::map<std::optional<PciAddress>, int> counts;
  for (const LoggedFault& logged : faults) ++counts[logged.fault.pci_address];
  return std::ranges::min_element(faults, {}, [&](const LoggedFault& logged) {
    return std::pair(logged.fault.severity, -counts[logged.fault.pci_address]);
  });
}

// A reset mends neither a fault that asks for a reboot or another card, nor a PCIe link's error.
bool is_mended_by_a_reset(const Fault& fault) {
  return fault.action <= Remedy::reset && fault.kind != FaultKind::aer;
}

// For corrected errors, of which a healthy link has one now and then.
bool is_a_flood(const LoggedFault& logged) {
  constexpr double kMostPerMinute = 32;
  const double minutes =
      static_cast<double>(time_between(logged.first, logged.last).count()) / 60e3;
  return static_cast<double>(logged.fault.count) > kMostPerMinute * std::max(minutes, 1.0);
}

// Whether its card had had it three times in 30 days by the time that it began.
bool came_too_often(const LoggedFault& logged, const LoggedFaults& all) {
  constexpr auto kWindow = std::chrono::days(30);
  std::int64_t recent = 0;
  for (const LoggedFault& other : all) {
    const LogTime then{.unix_seconds = other.last.unix_seconds};
    if (&other <= &logged && is_same_on_same_card(logged.fault, other.fault) &&
        time_between(then, {.unix_seconds = logged.first.unix_seconds}) <= kWindow)
      recent += std::max(other.episodes, 1);
  }
  return recent >= kTooOften;
}

// A card that was due for return stays so, however long its next fault takes to come.
bool recurs(const LoggedFault& latest, const LoggedFaults& all) {
  return std::ranges::any_of(all, [&](const LoggedFault& other) {
    return (&other == &latest ||
            (!other.cleared && is_same_on_same_card(latest.fault, other.fault))) &&
           came_too_often(other, all);
  });
}

Fault judge_fault(const LoggedFault& logged, const LoggedFaults& all, const OptionalText& boot_id) {
  Fault fault = with_times(logged);
  bool is_latest = true;
  fault.occurrences = 0;
  for (const LoggedFault& other : all) {
    if (!is_same_on_same_card(fault, other.fault)) continue;
    *fault.occurrences += std::max(other.episodes, 1);
    is_latest = is_latest && &other <= &logged;
  }
  const bool is_test = fault.kind == FaultKind::test;
  fault.recurring = is_latest && fault.blame == Blame::hardware &&
                    fault.severity != Severity::info && !is_test && fault.kind != FaultKind::sxid &&
                    recurs(logged, all);
  if (*fault.recurring) fault.action = Remedy::replace;
  if (fault.kind == FaultKind::aer && fault.blame == Blame::hardware && is_a_flood(logged)) {
    fault.severity = std::max(fault.severity, Severity::warning);
  }
  const bool has_recovered = logged.recovered && fault.action != Remedy::replace;
  fault.active = !logged.cleared && !has_recovered &&
                 (fault.boot_id == boot_id || is_test || *fault.recurring);
  return fault;
}

}  // namespace

std::optional<Duration> known_time_between(const LogTime& earlier, const LogTime& later) {
  if (earlier.uptime_ms && later.uptime_ms)
    return Duration(within_reason(*later.uptime_ms) - within_reason(*earlier.uptime_ms));
  for (const auto clock : {&LogTime::unix_seconds, &LogTime::seconds_into_month}) {
    if (earlier.*clock && later.*clock)
      return std::chrono::seconds(within_reason(*(later.*clock)) -
                                  within_reason(*(earlier.*clock)));
  }
  return std::nullopt;
}

Duration time_between(const LogTime& earlier, const LogTime& later) {
  return known_time_between(earlier, later).value_or(Duration{});
}

Fault with_times(const LoggedFault& logged) {
  const auto date_of = [](const LogTime& moment) -> OptionalText {
    if (!moment.unix_seconds) return std::nullopt;
    return format_time(Time(std::chrono::seconds(within_reason(*moment.unix_seconds))));
  };
  Fault fault = logged.fault;
  fault.time = date_of(logged.first);
  fault.last_time = date_of(logged.last);
  fault.uptime_ms = logged.first.uptime_ms;
  return fault;
}

bool is_same_trouble(const Fault& one, const Fault& other) {
  return one.code == other.code && one.kind == other.kind && one.message == other.message;
}

void note_recovery_action(LoggedFaults& faults, const OptionalText& boot_id,
                          const PciAddress& address, RecoveryAction action) {
  const Remedy asked = remedy_for(action);
  const bool needs_no_reset = asked == Remedy::none && action != RecoveryAction::unrecognised;
  for (LoggedFault& logged : faults) {
    const Fault& fault = logged.fault;
    if (fault.boot_id != boot_id || !is_same_card(fault.pci_address, address) ||
        !is_mended_by_a_reset(fault))
      continue;
    if (asked == Remedy::reset) logged.awaits_recovery = true;
    // Xid 154 is the request itself, and one for less than a reset ends when it is withdrawn.
    const bool is_withdrawn = fault.kind == FaultKind::xid && fault.code == 154 &&
                              fault.action == Remedy::none && action == RecoveryAction::none;
    if (is_withdrawn || (needs_no_reset && logged.awaits_recovery)) logged.recovered = true;
  }
}

void bound_repeats_of_last(LoggedFaults& faults) {
  constexpr int kMostRepeats = 8;
  const auto repeats = [&](const LoggedFault& other) { return is_repeat(faults.back(), other); };
  if (std::ranges::count_if(faults, repeats) > kMostRepeats) {
    merge_with_repeat(faults, std::ranges::find_if(faults, repeats));
  }
}

std::size_t bound(LoggedFaults& faults) {
  constexpr std::size_t kMostFaults = 100;
  constexpr std::size_t kMoreThanAnyNodeHas = 500;
  std::size_t dropped = 0;
  while (faults.size() > kMostFaults) {
    auto spare = find_spare(faults);
    if (spare == faults.end()) {
      if (faults.size() <= kMoreThanAnyNodeHas) break;
      spare = find_least_missed(faults);
    }
    if (merge_with_repeat(faults, spare)) continue;
    faults.erase(spare);
    ++dropped;
  }
  return dropped;
}

std::vector<Fault> judge_faults(const LoggedFaults& faults, const OptionalText& boot_id) {
  std::vector<const LoggedFault*> newest_first;
  for (auto logged = faults.rbegin(); logged != faults.rend(); ++logged)
    newest_first.push_back(&*logged);
  // This boot's come first even if the clock was set back.
  std::ranges::stable_sort(newest_first, std::greater(), [&](const LoggedFault* logged) {
    return std::tuple(logged->fault.boot_id == boot_id, logged->last.unix_seconds,
                      logged->last.sequence);
  });
  std::vector<Fault> judged;
  judged.reserve(faults.size());
  for (const LoggedFault* logged : newest_first)
    judged.push_back(judge_fault(*logged, faults, boot_id));
  return judged;
}

}  // namespace gpuinv
