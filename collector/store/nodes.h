#pragma once

// The tables of the nodes, with the names, the error counts and the last heartbeat of each. Names
// that differ only in case are one.

#include "collector/store/database.h"
#include "collector/store/records.h"

namespace gpuinv::collector {

struct NodeRecord {
  NodeId id = 0;
  std::string hostname;
  OptionalText machine_serial;
  bool is_listed = false;  // It has reported, and has not been retired since.
  Timestamp first_seen = 0;
  Timestamp last_seen = 0;
  // These two are as of its last change, and are stored for those who read the database with SQL.
  Health health;
  int gpus = 0;
  bool is_silent = false;  // It has a silence that has not ended.
  NodeDetails details;
  RecentReports recent;
};

// Finds a node by its present or a former name.
std::optional<NodeId> find_node(Database& database, std::string_view name);
// For each name, the node that has or had it. Failing that, the nodes whose full name it is the
// short form of, since Slurm uses short names.
std::vector<NodeId> nodes_called(Database& database, const std::vector<std::string>& names);
// A few of the nodes that have, or had, the long or the short form of this name.
std::vector<NodeId> nodes_with_related_name(Database& database, std::string_view name);
std::vector<NodeId> nodes_with_serial(Database& database, const std::string& machine_serial);
std::vector<NodeId> all_nodes(Database& database);
// Its name now, and whether it is listed.
std::pair<std::string, bool> name_of_node(Database& database, NodeId node);
// The same of those that have, or had, this in their name.
std::vector<std::pair<std::string, bool>> nodes_named_like(Database& database,
                                                           std::string_view part,
                                                           std::int64_t most);

NodeRecord add_node(Database& database, const std::string& hostname);
// Any other node that had that name loses it.
void give_name(Database& database, NodeId node, std::string_view name);

// Only for changing it: this merges its last heartbeat into its entry, so that its next
// report must be a whole one.
NodeRecord load_node(Database& database, NodeId node);
void save_node(Database& database, const NodeRecord& node);
// Also erases all else that is stored of it.
void erase_node(Database& database, NodeId node);

// Without `recent` and `is_silent`. A node whose details are damaged has no `collected_at`.
std::vector<NodeRecord> select_node_records(Database& database, const Conditions& where);

// Each save gives a node the next revision. This moves `revision` on to the last that it finds.
std::vector<NodeId> nodes_saved_since(Database& database, std::int64_t& revision);
std::int64_t last_revision(Database& database);

// Keeps the counts that are higher than any before, under the cards that the timeline knew at the
// time. If the node's row is damaged, it is made again from the reports that are still stored.
void save_error_counts(Database& database, NodeId node, const std::vector<CardErrors>& read,
                       const Moment& report);
// The highest counts that this node has read of the card. Throws DatabaseError if they are damaged.
ErrorCounts highest_counts(Database& database, NodeId node, const CardLabel& card);

// The heartbeats have a table of their own, in the order of their arrival, so that a fleet's many
// small updates write few pages. A node without one must send a whole report.
void add_heartbeat(Database& database, const Heartbeat& heartbeat);
// False if its base is no longer the node's, or a later heartbeat is there.
bool replace_heartbeat(Database& database, const Heartbeat& heartbeat);

// This leaves out the values.
std::vector<Heartbeat> select_heartbeats(Database& database, const Conditions& where);

// When the node made its latest report, be that a heartbeat or a whole one.
Moment last_moment_of(Database& database, NodeId node);

}  // namespace gpuinv::collector
