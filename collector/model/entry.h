#pragma once

// A node's timeline is a list of entries. They are the record, and all else is derived from them.

#include "collector/model/moment.h"

namespace gpuinv::collector {

using NodeId = std::int64_t;
using EntryId = std::int64_t;

enum class EntryKind {
  report,      // Reports of one boot that differ only in their readings.
  retirement,  // The node left the fleet.
  dismissal,   // An admin has said that a missing card was removed on purpose.
  seed,        // What an earlier release knew from reports that it no longer had.
};
constexpr auto names_of(EntryKind) {
  return enum_names("report", "retirement", "dismissal", "seed");
}

struct Entry {
  EntryId id = 0;
  NodeId node_id = 0;
  std::optional<std::int64_t> position;  // Unset for a report that is stored outside the timeline.
  EntryKind kind = EntryKind::report;
  std::string
      subject;  // The digest that its reports share, the dismissed card's id, or who retired it.
  OptionalText report_id;  // Of the first report.
  OptionalText boot_id;
  Moment first;
  Moment last;
  Timestamp longest_gap = 0;  // Between two of its reports.
  std::int64_t weight = 1;    // How much work it is to fold.
  Timestamp arrived = 0;
  std::optional<Timestamp> replaced;  // When it ceased to be the latest report.
  bool has_body = false;              // Its last report is still kept whole.
  bool is_inherited = false;          // Its events were taken over from 0.1.0.
};

// Most reports say nothing new. An agent then sends only the readings that have moved since its
// last whole report, its base, which costs a fraction to parse and to store. A base counts as its
// own first heartbeat, and has no values.
struct Heartbeat {
  NodeId node = 0;
  std::string mark;   // A hash that tells its base from the node's other reports.
  EntryId entry = 0;  // That of its base.
  std::string report_id;
  Timestamp arrived = 0;
  std::string collected_at;
  Moment moment;
  Timestamp longest_gap = 0;  // Between two heartbeats of its base.
  std::string values;         // Gzipped: see inventory/moving.h.
  std::int64_t id = 0;  // It rises with each arrival, and is set when it is read from the store.
};

}  // namespace gpuinv::collector
