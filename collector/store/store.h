#pragma once

#include <functional>

#include "collector/fleet/history.h"
#include "collector/store/records.h"
#include "collector/store/sqlite.h"

namespace gpuinv::collector {

struct EventFilter {
  OptionalText node;
  OptionalText device;
  OptionalText kind;
  std::optional<Timestamp> since;
};

struct StoredInventory {
  std::int64_t id = 0;
  Timestamp since = 0;
  std::optional<Timestamp> until;  // Not for the latest.
};

// All that the collector asks of its database. One connection, for one thread at a time.
// Throws DatabaseError.
class Store {
 public:
  explicit Store(const Path& file);

  // All of it is on the disk when this returns, or none of it.
  void transact(const std::function<void()>& writes);

  void for_each_summary(const std::function<void(const NodeSummary&)>& visit);
  std::optional<NodeRecord> load_node(const std::string& node);
  void save_node(const NodeRecord& record);
  // Its events and placements stay. False if there was no such node.
  bool remove_node(const std::string& node);

  // Each is false for one that it has been given before.
  bool note_report(const std::string& node, const std::string& report_id);
  bool note_boot(const std::string& node, const std::string& boot_id);

  // Bodies are gzipped. One that is late goes straight into the past.
  void add_inventory(const std::string& node, const std::string& report_id, Blob body,
                     Timestamp time, bool late);
  void refresh_inventory(const std::string& node, Blob body);
  std::optional<std::string> load_inventory(const std::string& node,
                                            std::optional<std::int64_t> id);
  std::vector<StoredInventory> inventories(const std::string& node);  // Newest first.
  // Removes some that were replaced before then, and says whether there may be more.
  bool prune_inventories(Timestamp before);

  void add_event(const Event& event);
  std::int64_t count_events(const EventFilter& filter);
  std::vector<Event> events(const EventFilter& filter, std::int64_t below_id, std::int64_t limit);

  void begin_placement(const Placement& placement);
  void update_placement(const Placement& placement);  // The open one of that device and node.
  std::vector<Placement> present_placements(const std::string& node);
  std::vector<Placement> placements(const std::string& id_or_serial, const OptionalText& node,
                                    std::int64_t limit);  // Newest first.

 private:
  Database database_;
};

}  // namespace gpuinv::collector
