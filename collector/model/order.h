#pragma once

// Where a report belongs in its node's timeline. Uptime orders the reports of one boot, and time
// orders the boots; but a boot whose uptime keeps rising is alive, whatever the clocks say.

#include <span>

#include "collector/model/entry.h"

namespace gpuinv::collector {

// What a report says of its own place in time.
struct ReportTime {
  Moment moment;
  OptionalText boot_id;
  std::string collected_at;
  Timestamp arrived = 0;
  bool is_known = false;  // Without this, the moment is that of its arrival.
  bool is_told = false;   // It is dated by how long it waited, not by the node's clock.
};

// The node's own times in a report.
struct ReportClock {
  OptionalText boot_id;
  std::optional<std::int64_t> uptime_ms;
  std::string collected_at;
};

ReportTime date_report(const ReportClock& origin, const Arrival& arrival);

// A boot that has reported lately, but is not the source of the node's latest report.
struct OtherBoot {
  std::string boot_id;
  std::optional<std::int64_t> uptime_ms;
  Timestamp heard = 0;
  EntryId entry = 0;          // The one that its last report began, if any.
  bool is_contested = false;  // The node's own boot was heard from since.
  bool is_alive = false;      // It runs beside that, so two machines have one name.
};

enum class ReportOrder {
  current,   // It follows the latest.
  returned,  // Its boot never ended, so the boots that came between were not this machine's.
  revived,   // It was taken for old, but it goes on: a restored VM, or a clock set back.
  late,      // It belongs before the latest.
  clashing,  // It is of another running machine with this name.
};

// What is known of the node's own boot.
struct CurrentBoot {
  Entry latest;
  std::string collected_at;
  bool is_live = false;  // The node is listed, and not stale.
};

// `earlier` is the last entry of the report's boot, if there is one.
ReportOrder order_of(const ReportTime& report, const CurrentBoot& node,
                     const std::optional<Entry>& earlier,
                     const std::vector<OtherBoot>& other_boots);

// Whether these cannot be of one machine, because their boots ran at the same time.
bool overlap(const Moment& one, const Moment& other);

// The moment to give a report that follows this entry. It is never before the entry's end.
Moment moment_after(const Entry& last, const ReportTime& report);

// The entry, with its end pulled back if a clock that was far ahead has put that in the future.
Entry no_later_than(Entry entry, const Arrival& arrival);

// Whether a report that follows the latest was surely made before that moment.
bool predates(const ReportTime& report, const Entry& latest, const Moment& moment);

// Adds one more report to the end of an entry.
void extend(Entry& entry, const Moment& moment);

// Splits a run of alike reports at a moment when the node was different. The entry keeps the part
// before, and the result is the rest. `heard` has the moments of some reports of its boot.
Entry split_off(Entry& entry, const Moment& moment, std::span<const Moment> heard);

// Where a late report goes.
struct Insertion {
  std::size_t index = 0;  // How many entries begin before it.
  Moment moment;
  bool splits = false;  // It falls within the entry before.
};

// Where a late report belongs among the entries. Nothing if it falls within another boot.
std::optional<Insertion> insertion_of_late(const ReportTime& report,
                                           std::span<const Entry> entries);

}  // namespace gpuinv::collector
