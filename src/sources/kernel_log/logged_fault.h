#pragma once

// Faults as they are folded and stored: before the site's severities, and without `active`.

#include <vector>

#include "inventory/inventory_fields.h"

namespace gpuinv {

// When a line was logged, as far as its log tells.
struct LogTime {
  std::optional<std::int64_t> uptime_ms;
  std::optional<std::int64_t> unix_seconds;
  std::int64_t sequence = 0;
  // For a saved log whose months have foreign names. It is never stored.
  std::optional<std::int64_t> seconds_into_month;
};

void fields(Is<LogTime> auto& moment, auto&& field) {
  field("uptime_ms", moment.uptime_ms);
  field("unix_seconds", moment.unix_seconds);
  field("sequence", moment.sequence);
}

// Nothing where the log has no times.
std::optional<Duration> known_time_between(const LogTime& earlier, const LogTime& later);

// The same, but zero where the log has no times.
Duration time_between(const LogTime& earlier, const LogTime& later);

// The lines of one fault on one GPU, until an hour passes without one.
struct LoggedFault {
  Fault fault;
  LogTime first;
  LogTime last;
  int episodes = 1;              // More, where the oldest have been merged to make room.
  bool awaits_recovery = false;  // The driver has asked for a reset since.
  bool recovered = false;
  bool cleared = false;  // By an admin, or by a test that passed.
  bool failed_to_start = false;
  std::vector<std::string> behind;  // For a test's warning, as in its mark.

  bool is_open() const { return !recovered && !cleared; }
};

void fields(Is<LoggedFault> auto& logged, auto&& field) {
  field("fault", logged.fault);
  field("first", logged.first);
  field("last", logged.last);
  field("episodes", logged.episodes);
  field("awaits_recovery", logged.awaits_recovery);
  field("recovered", logged.recovered);
  field("cleared", logged.cleared);
  field("failed_to_start", logged.failed_to_start);
  field("behind", logged.behind);
}

// How far the log of a boot has been read.
struct LogPosition {
  OptionalText boot_id;
  std::int64_t next_sequence = 0;
  std::int64_t records_lost = 0;
};

void fields(Is<LogPosition> auto& position, auto&& field) {
  field("boot_id", position.boot_id);
  field("next_sequence", position.next_sequence, nullptr, kMoves);
  field("records_lost", position.records_lost);
}

// Its fault, with the times filled in.
Fault with_times(const LoggedFault& logged);

// The oldest first.
using LoggedFaults = std::vector<LoggedFault>;

// Whether they are the same kind of trouble, wherever and whenever.
bool is_same_trouble(const Fault& one, const Fault& other);

// Notes what NVIDIA's driver now asks for the GPU at that address. A request for a reset ends only
// with a reset, so its end also ends the faults of this boot that a reset mends.
void note_recovery_action(LoggedFaults& faults, const OptionalText& boot_id,
                          const PciAddress& address, RecoveryAction action);

// Makes room once there are over 100 faults, and returns how many were dropped. Repeats are merged,
// and faults that are over are dropped, the mildest first. A critical one never goes for a milder
// one. Faults that are still active in the latest boot, or that show a card to fail again and
// again, may exceed the limit.
std::size_t bound(LoggedFaults& faults);

// Keeps the newest few repeats of the last fault on its GPU, and merges the older ones.
void bound_repeats_of_last(LoggedFaults& faults);

// The faults as the inventory lists them, the newest first: which are still active in this boot,
// how often their card has had them, and which come back too often.
std::vector<Fault> judge_faults(const LoggedFaults& faults, const OptionalText& boot_id);

}  // namespace gpuinv
