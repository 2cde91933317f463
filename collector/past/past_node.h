#pragma once

// One node as it was.

#include "collector/fleet/fleet.h"
#include "collector/store/chronicles.h"

namespace gpuinv::collector {

// The fleet at that time, as yet without nodes.
Snapshot empty_past(Timestamp time, Duration stale_after);

// In these, `present` is the node's summary now, if it has one.
Timestamp last_seen_by(const Snapshot& past, const Chronicle& chronicle, const Era& era,
                       const NodeSummary* present);
Timestamp first_seen_by(const Chronicle& chronicle, const NodeSummary* present);

// The collector's own findings then, the cards that other nodes had by then, and acknowledgements.
void add_circumstances(Database& database, const Snapshot& past, NodeSummary& node);

// What the fleet would have shown of the entry's node at the time of `past`, while that entry was
// its last. Null where it was not listed.
std::shared_ptr<NodeSummary> node_after(Database& database, const Entry& entry,
                                        const Snapshot& past, const NodeSummary* present);

// The fold's work on a report's entry, done again and saved nowhere.
Step replay_entry(Database& database, const Entry& entry);

}  // namespace gpuinv::collector
