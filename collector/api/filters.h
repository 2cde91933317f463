#pragma once

// From a request's parameters to the filters of the fleet and of its history. A word that could
// never match is refused, because an empty list would read as "all is well".

#include "collector/api/handlers.h"
#include "collector/query/filter.h"
#include "collector/store/events.h"
#include "collector/store/incidents.h"

namespace gpuinv::collector {

// Those that a node or a collector of this release can raise, each with its usual severity.
const std::map<std::string, Severity>& finding_codes();

// All throw BadParameter.
Filter read_fleet_filter(Call& call);
EventFilter read_event_filter(Call& call);
FaultFilter read_fault_filter(Call& call);
IncidentFilter read_incident_filter(Call& call);

// Reads the parameter `node`. The wanted and the unwanted ids are both sorted.
Choice<NodeId> read_nodes(Call& call);
// The same, but no more than a database takes in one statement.
Choice<NodeId> read_nodes_for_sql(Call& call);

}  // namespace gpuinv::collector
