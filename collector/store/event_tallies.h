#pragma once

// Counting a year's events row by row takes too long, so each full block of ids is tallied once.
// Blocks without a tally are still counted row by row, and a change to an event ends its block's.

#include "collector/store/events.h"

namespace gpuinv::collector {

bool has_untallied_events(Database& database);
// Only some, so that no report waits long.
void tally_events(Database& database);

// Before the events with this value in that column are changed or removed.
void forget_tallies(Database& database, std::string_view column, std::int64_t value);

struct Stretch {
  std::int64_t first_id = 0;
  std::int64_t last_id = 0;
  std::optional<std::int64_t> count;  // Of the events in it that match, where the tallies tell.
};

// No event outside them matches. The newest come first.
std::vector<Stretch> stretches_for(Database& database, const EventFilter& filter);

}  // namespace gpuinv::collector
