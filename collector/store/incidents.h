#pragma once

#include "collector/history/facts.h"
#include "collector/store/database.h"

namespace gpuinv::collector {

struct IncidentFilter {
  std::optional<NodeId> node;
  OptionalText device;
  OptionalText code;
  std::optional<Severity> severity;
  std::optional<bool> is_open;
  std::optional<Timestamp> since;  // It was open then, or later.
};

// Mends the one with its id, else the one with its source, else adds it.
void save_incident(Database& database, NodeId node, const Incident& incident);
void remove_incident(Database& database, std::int64_t id);

std::vector<Incident> incidents_of_entry(Database& database, EntryId entry);
// The open ones that the collector itself has raised, beside the fold.
std::vector<Incident> raised_incidents(Database& database, NodeId node);

Listing<Incident> list_incidents(Database& database, const IncidentFilter& filter, Window window);

}  // namespace gpuinv::collector
