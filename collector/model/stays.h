#pragma once

// From what each node says of a card to where the card has been, and when it was out of use. A card
// is where it was last seen. Its outage is the union of its failures, in whichever nodes those
// were.

#include "collector/model/facts.h"

namespace gpuinv::collector {

// The time that a card spent in one slot of one node.
struct Stay {
  Placement placement;  // The placements of consecutive boots, joined into one.
  RowKey last_key;      // The key of the last of those placements.
  std::optional<Timestamp> until;
  std::optional<Timestamp> moved_at;  // When it next turned up in another node.
  // It is `lapsed` if another node's report ended the stay, and not one of its own node.
  Ownership ownership = Ownership::sole;
  OptionalText from_node;  // Set if the card came from another node.
};

// One card's stays, oldest first. Every placement must have `last`. A node that has been quiet for
// `patience` no longer shares the card with one that reports it.
std::vector<Stay> stays_of(std::vector<Placement> placements, Duration patience);

// The same, but including stays that a node only presumed while the card was known to be elsewhere.
std::vector<Stay> claimed_stays_of(std::vector<Placement> placements, Duration patience);

// The event of a stay that has `from_node`.
Event move_of(const Stay& stay);

// A critical incident, for as long as it counts towards an outage.
struct Failure {
  std::int64_t id = 0;
  NodeId node = 0;
  Timestamp started_at = 0;
  std::optional<Timestamp> ended_at;
  OptionalText device;
  OptionalText model;
  int gpus = 0;  // For a failure of the node itself: how many GPUs were out of use.
};

struct CriticalIncident {
  Failure whole;  // From its start to its end.
  std::string code;
  std::optional<Timestamp> moved_at;  // When its card turned up in another node.
};

// The failures among one node's incidents. Too few GPUs is no further failure where a failed card
// explains it. An incident stops counting once its card has turned up in another node.
std::vector<Failure> failures_of(const std::vector<CriticalIncident>& incidents);

// How a card's move to another node affects one of its incidents.
struct Move {
  std::optional<Timestamp> at;
  bool ends_incident = false;  // Its node had not noticed, and may never report again.
};

// `stays` are all stays of the incident's card, oldest first.
Move move_during(const Incident& incident, const std::vector<Stay>& stays);

}  // namespace gpuinv::collector
