#pragma once

// The nodes' timelines, from which all other history can be derived again. With each entry are kept
// its report, what that showed, and what was known after it. The log names any that is damaged.

#include "collector/model/summary.h"
#include "collector/store/database.h"

namespace gpuinv::collector {

// Stores the entry and gives it an id, unless it has one.
void add_entry(Database& database, Entry& entry);
void update_entry(Database& database, const Entry& entry);

// A position between two neighbours, either of which may be null. The next one is free too. Later
// entries may move to make room.
std::int64_t free_position(Database& database, const Entry* before, const Entry* after);

std::optional<Entry> load_entry(Database& database, EntryId entry);

inline constexpr std::int64_t kEndOfTimeline = std::numeric_limits<std::int64_t>::max();

std::optional<Entry> last_entry(Database& database, NodeId node,
                                std::int64_t before = kEndOfTimeline);
std::optional<Entry> last_report(Database& database, NodeId node,
                                 std::int64_t before = kEndOfTimeline);
std::optional<Entry> last_of_boot(Database& database, NodeId node, const std::string& boot_id);
// The last entry that had begun by then.
std::optional<Entry> entry_at(Database& database, NodeId node, Timestamp time);
// The last entry up to `by` that began a row of the placements or incidents with this subject.
std::optional<EntryId> entry_that_began(Database& database, std::string_view table,
                                        const std::string& subject, const Entry& by);
// Both give the oldest first.
std::vector<Entry> entries_from(Database& database, NodeId node, std::int64_t position);
std::vector<Entry> last_entries(Database& database, NodeId node, std::int64_t most);

// Whether that report began an entry.
bool has_report(Database& database, NodeId node, const std::string& report_id);
bool has_subject(Database& database, NodeId node, const std::string& subject);

// What is kept with an entry. Its body is a whole report as it came, and its moved values are those
// of its last heartbeat.
enum class Attachment { observation, body, moved_values, state };
constexpr auto names_of(Attachment) {
  return enum_names("observations", "bodies", "moved_values", "states");
}

void attach(Database& database, EntryId entry, Attachment kind, std::string_view packed);
void detach(Database& database, EntryId entry, Attachment kind);
OptionalText load_attachment(Database& database, EntryId entry, Attachment kind);

// The entries that still have their report, the newest first.
Listing<Entry> list_bodies(Database& database, NodeId node, Window window);
// Removes some bodies that were replaced before then, and says whether there may be more.
bool prune_bodies(Database& database, Timestamp before);

// None where it is damaged.
std::optional<Inventory> read_stored_inventory(std::string_view gzipped, EntryId entry,
                                               const OptionalText& moved = {});
// The entry's report with its moved values, among which 0.2.0 kept the error counts that had risen.
// Nothing if it is damaged or has expired.
std::optional<Inventory> load_inventory(Database& database, EntryId entry);

// An entry's last whole report, and what its last heartbeat has moved since. Both are gzipped.
struct StoredReport {
  std::string body;
  OptionalText moved;
  Timestamp moved_at = 0;
};

std::optional<StoredReport> load_stored_report(Database& database, const Entry& entry);

// A damaged observation is made again from the entry's report.
std::optional<Observation> load_observation(Database& database, EntryId entry);
// The observation of the last report before that position. If it is lost, its health is unknown.
Observation last_observation(Database& database, NodeId node, std::int64_t before = kEndOfTimeline);
// None where it is damaged.
std::optional<TimelineState> load_state(Database& database, EntryId entry);
// What was known of the node at that time. Empty before its first entry, or where it is damaged.
TimelineState state_at(Database& database, NodeId node, Timestamp time);
// What release 0.1.0 knew of a node from reports that it no longer had.
TimelineState load_seed(Database& database, EntryId entry);

// What a report's entry changed, derived again and saved nowhere.
FoldStep replay_entry(Database& database, const Entry& entry);

// Stores the node's snapshot and its models, each only once, as those that held after the entry.
// Without a node, it was not in the fleet then.
void save_snapshot(Database& database, EntryId entry, const std::optional<NodeSummary>& node);

class DamagedSnapshot : public DatabaseError {
 public:
  using DatabaseError::DatabaseError;
};

// A Snapshot or a list of models. None if it has been erased. Throws DamagedSnapshot.
template <class Part>
std::optional<Part> load_snapshot(Database& database, std::int64_t id);

}  // namespace gpuinv::collector
