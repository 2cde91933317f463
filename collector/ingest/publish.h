#pragma once

// What follows from a change to one node's timeline, for it and for others.

#include "collector/ingest/timeline.h"
#include "collector/store/nodes.h"

namespace gpuinv::collector {

// Ends each change to a node: settles its cards with other nodes, raises or ends the collector's
// own findings, and saves it and them. `seen` spares loading the latest observation. False if
// another machine claims its name or one of its cards.
bool publish(const Transaction& transaction, NodeRecord& node, Timeline& timeline,
             const Observation* seen = nullptr);

// The same for a node whose timeline has not changed, with these findings slower_than_peers.
void judge_again(const Transaction& transaction, NodeId id, const std::vector<StoredFinding>& slow);

// The finding name_clash, if other machines report under this node's name.
std::optional<StoredFinding> name_clash(const NodeRecord& node);

}  // namespace gpuinv::collector
