#pragma once

#include "collector/history/facts.h"
#include "collector/store/database.h"

namespace gpuinv::collector {

struct EventFilter {
  std::optional<NodeId> node;
  OptionalText device;
  std::optional<EventKind> kind;
  std::optional<Timestamp> since;  // By arrival.
};

// Without an entry, folding again leaves it alone.
void add_event(Database& database, NodeId node, std::optional<EntryId> entry, Timestamp time,
               const Event& event);
// It keeps its id and its time of arrival, since readers have seen those.
void mend_event(Database& database, std::int64_t id, EntryId entry, const Event& event);
void remove_event(Database& database, std::int64_t id);

// Those that the fold made of it, and those that the stays of a card did.
std::vector<Event> events_of_entry(Database& database, EntryId entry);
std::vector<Event> moves_of_card(Database& database, const std::string& card);

Listing<Event> list_events(Database& database, const EventFilter& filter, Window window);

}  // namespace gpuinv::collector
