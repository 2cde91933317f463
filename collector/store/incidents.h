#pragma once

// The table of incidents, which say from when to when each finding held, and those of the
// acknowledgements that cover them. A node's silences are incidents too, each with the negative of
// the id of its event node_silent, and are read only by those who ask for them.

#include <map>

#include "collector/model/choice.h"
#include "collector/model/stays.h"
#include "collector/store/database.h"

namespace gpuinv::collector {

struct IncidentFilter {
  Choice<NodeId> node;
  Choice<std::string> device;
  Choice<std::string> code;
  Choice<Severity> severity;
  Choice<Ending> outcome;
  std::optional<bool> is_open;
  std::optional<bool> is_acknowledged;
  std::optional<Timestamp> since;  // It was open then, or later.
  std::optional<Timestamp> until;  // It had begun by then.
  std::optional<std::int64_t> above_id;
  bool has_silences = false;
};

// Replaces the one with its id, else the one with its key, else adds it. That undoes `save_move`.
void save_incident(Database& database, NodeId node, const Incident& incident);

std::vector<Incident> incidents_of_entry(Database& database, EntryId entry);
// The incident with the end that its own node has reported, whatever became of its card elsewhere.
std::optional<Incident> incident_as_reported(Database& database, const RowKey& key);
// The card's incidents that nodes have reported, and that began then or later.
std::vector<Incident> incidents_of_card_since(Database& database, const std::string& card,
                                              Timestamp since);
// Applies its card's move to the incident. False if that changes nothing.
bool save_move(Database& database, std::int64_t id, const Move& move);
// The open incidents that the collector raised itself, rather than derived from an entry.
std::vector<Incident> raised_incidents(Database& database, NodeId node);

// Whether any incident has ever had this code.
bool is_code_in_use(Database& database, const std::string& code);
std::int64_t last_incident_id(Database& database);

std::vector<Incident> all_incidents(Database& database, const IncidentFilter& filter);
std::vector<Incident> incidents_with_ids(Database& database, std::span<const std::int64_t> ids);
Listing<Incident> list_incidents(Database& database, const IncidentFilter& filter, Window window);

void begin_silence(Database& database, const Event& event);
void end_silence(Database& database, NodeId node, Timestamp time, Ending outcome);
// The silences that began between these events.
std::vector<Incident> silences_between(Database& database, std::int64_t after_event,
                                       std::int64_t last_event);

// Stores it and sets its id. It covers each incident only while that is no worse than now.
void add_acknowledgement(Database& database, Acknowledgement& acknowledgement,
                         const std::vector<Incident>& covered);
void update_acknowledgement(Database& database, const Acknowledgement& acknowledgement);

std::optional<Acknowledgement> load_acknowledgement(Database& database, std::int64_t id);

// Those of the node that were in force at that time, as they were then. The oldest comes first.
std::vector<Acknowledgement> acknowledgements_of(Database& database, NodeId node, Timestamp time);

// The revision of each incident that it was made for, by the incident's id.
std::map<std::int64_t, int> revisions_covered_by(Database& database,
                                                 const Acknowledgement& acknowledgement);

// Some of the nodes that have an acknowledgement which has expired.
std::vector<NodeId> nodes_with_expired_acknowledgement(Database& database, Timestamp now);

Listing<Acknowledgement> list_acknowledgements(Database& database, const Choice<NodeId>& nodes,
                                               std::optional<bool> is_open, Window window);

}  // namespace gpuinv::collector
