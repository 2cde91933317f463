#pragma once

// One node as it was.

#include "collector/fleet/fleet.h"

namespace gpuinv::collector {

// The fleet at that time, as yet without nodes.
Snapshot empty_past(Timestamp time, Duration stale_after);

// What the fleet would have shown of the entry's node at the time of `past`, while that entry was
// its last. Null where it was not listed. `present` is its summary now, if it has one.
std::shared_ptr<NodeSummary> node_after(Database& database, const Entry& entry,
                                        const Snapshot& past,
                                        const std::shared_ptr<const NodeSummary>& present);

// The fold's work on a report's entry, done again and saved nowhere.
Step replay_entry(Database& database, const Entry& entry);

}  // namespace gpuinv::collector
