#pragma once

// The table of events, and that of all faults that nodes have logged, of which only the serious
// ones are events too. Programs poll the events by id, so ids rise, and one that still holds keeps
// its id.

#include "collector/model/choice.h"
#include "collector/model/observation.h"
#include "collector/store/database.h"

namespace gpuinv::collector {

struct EventFilter {
  Choice<NodeId> node;
  Choice<std::string> device;
  Choice<std::string> kind;
  Choice<Severity> severity;
  std::optional<Timestamp> since;
  std::optional<Timestamp> until;
  bool is_by_arrival = true;  // If false, `since` and `until` go by when it happened.
};

// Replaces the one with its id, or adds it if it has none. Gives its id.
std::int64_t save_event(Database& database, Event event);

// The events that an entry's fold gave, and those that tell of a card's moves between nodes.
std::vector<Event> events_of_entry(Database& database, EntryId entry);
std::vector<Event> moves_of_card(Database& database, const std::string& card);

std::int64_t last_event_id(Database& database);

Listing<Event> list_events(Database& database, const EventFilter& filter, Window window);

struct FaultFilter {
  Choice<NodeId> node;
  Choice<std::string> device;
  Choice<Severity> severity;
  Choice<std::string> job;
  Choice<Blame> blame;
  std::optional<Timestamp> since;
  std::optional<Timestamp> until;
};

// Each is saved under the card that the timeline knew at the time, whatever the node called it.
// Any user can cause a notice, so only a node's last thousand of those are kept.
void save_faults(Database& database, NodeId node, const std::vector<ListedFault>& faults,
                 const Moment& report);

Listing<ListedFault> list_faults(Database& database, const FaultFilter& filter, Window window);

}  // namespace gpuinv::collector
