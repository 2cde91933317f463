#pragma once

// Where a card has been and what happened to it, also after it has left the fleet: as lists, and as
// the report that goes back with it.

#include "collector/model/error_counts.h"
#include "collector/model/observation.h"
#include "collector/model/stays.h"
#include "collector/query/speeds.h"
#include "inventory/fault.h"

namespace gpuinv::collector {

struct CardQuery {
  std::string name;            // An id, or a serial, which all chips of a board share.
  std::optional<NodeId> node;  // An id that is no UUID names a card only together with its node.
  Duration stale_after{};
  std::shared_ptr<const Peers> peers;  // Without them, it has no speeds.
  std::int64_t most_rows = 1000;       // A rough limit for each list.
};

// Each list has the newest first. There are no stays where no card has that name.
struct CardHistory {
  std::vector<Stay> stays;
  std::vector<Event> events;
  std::vector<Incident> incidents;
  std::vector<Speed> speeds;
};

CardHistory history_of_card(Database& database, const CardQuery& query);

// One GPU of the board, or an adapter.
struct ReturnedCard {
  ObservedCard card;  // As last known.
  OptionalText firmware;
  std::string node;  // The last node that it was in.
  Chassis chassis;
  ErrorCounts error_counts;
  std::vector<Fault> faults;  // These have the newest first.
  std::vector<Fault> tests;
  std::vector<Speed> speeds;
};

// An incident or a stay, with what the card ran in then.
template <class Fact>
struct InMachine : Fact {
  Chassis chassis;
  OptionalText driver;
};

// What a maker asks for when a card is sent back. It goes to strangers, so it holds no notes of
// admins, and nothing about users or their jobs.
// Its own fields are those of the card that was named by id, or else of the board's first card.
struct ReturnReport : ReturnedCard {
  Timestamp made_at = 0;
  std::vector<ReturnedCard> cards;  // All that have its serial, the failed ones first.
  std::vector<InMachine<Incident>> incidents;
  std::vector<InMachine<Stay>> stays;
};

// Nothing if no card has that name. Throws Refusal if cards in several nodes have it.
std::optional<ReturnReport> return_report_of(Database& database, const CardQuery& query);

}  // namespace gpuinv::collector
