#pragma once

// What happens to a node other than by its reports. An acknowledgement covers incidents as they
// were when it was made, and one absence of its node: a silence, or a time in the state `unknown`.

#include <map>

#include "collector/ingest/transaction.h"
#include "collector/store/nodes.h"

namespace gpuinv::collector {

// Takes the node out of the fleet, and keeps its history. False if it is not in the fleet.
bool retire_node(const Transaction& transaction, NodeId id, const std::string& by = {});

// Erases the node, and all that was stored of it.
void purge_node(const Transaction& transaction, NodeId id);

// Records that a missing card, or all of the board with this serial, was removed on purpose. False
// unless the collector itself, rather than the node, reports that card as missing.
bool dismiss_card(const Transaction& transaction, NodeId id, const std::string& card);

// Makes the event `node_silent` for a stale node, once.
void note_silence(const Transaction& transaction, NodeId id);

// Derives the node's events, incidents and placements from its entries again.
void rebuild_node(const Transaction& transaction, NodeId id);

// What an admin was shown, and so means to cover.
struct SeenTrouble {
  std::map<std::int64_t, std::int64_t> incidents;  // The revision of each, by its id.
  // The node's absence, as one of these three.
  std::optional<Timestamp> silent_since;
  bool is_unknown = false;
  bool is_next_absence = false;
};

// Takes the node, scope, note, author and time limit from `acknowledgement`, and fills in the rest.
// Its device may be given by serial, address or slot. Without `seen` it covers all that is open in
// its scope. It replaces one that covers the same, or is that one if it says the same too.
// Throws Refusal where there is nothing to cover, or an incident is no longer as it was seen.
void acknowledge(const Transaction& transaction, Acknowledgement& acknowledgement,
                 const std::optional<SeenTrouble>& seen);

void withdraw(const Transaction& transaction, Acknowledgement acknowledgement,
              const std::string& by);

// Ends the acknowledgements that have expired or have nothing left to cover. The caller saves the
// node.
void follow_acknowledgements(const Transaction& transaction, const NodeRecord& node);

// Does that, and loads and saves the node itself.
void review_acknowledgements(const Transaction& transaction, NodeId id);

}  // namespace gpuinv::collector
