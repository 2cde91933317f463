#pragma once

// Keeps a node's events, incidents and placements in step with its entries. To fold an entry is to
// apply it to the state before it (model/timeline_state.h).

#include "collector/ingest/transaction.h"
#include "collector/store/entries.h"
#include "collector/store/placements.h"

namespace gpuinv::collector {

class Timeline {
 public:
  Timeline(const Transaction& transaction, NodeId node)
      : transaction_(transaction), database_(transaction.database), node_(node) {}

  // Stores the entry at the end of the timeline, and folds it. A report's entry needs `seen`.
  void append(Entry& entry, const Observation* seen = nullptr);

  // Folds the entries from this position on again, until one gives the same state as it did before.
  // From position 0, or with `dropped` entries, it folds them all. Those leave the history first,
  // though their reports stay. What is still true keeps its id.
  void refold(std::int64_t position, const std::vector<Entry>& dropped = {});

  // The node's state after its last entry.
  const TimelineState& state();

  // The cards whose placements or incidents have changed.
  CardIds touched;

 private:
  FoldStep fold(const Entry& entry, const Observation* seen, TimelineState before,
                Moment last_report);
  void replace_rows(const std::vector<Entry>& entries, const FoldStep& rows,
                    const std::set<RowKey>& begun_earlier);
  void save_placements_and_touch(const FoldStep& rows);

  Transaction transaction_;
  Database& database_;
  NodeId node_;
  std::optional<TimelineState> state_;
};

// When entries are folded again, the events and incidents that still hold must keep their ids:
// readers have seen those, and acknowledgements refer to them. So each of these three saves the
// fresh rows in place of the former ones that they stand for, and removes the other former ones.
void replace_events(const Transaction& transaction, NodeId node, const std::vector<Event>& former,
                    std::vector<Event> fresh);

// The same for the events of one card's moves between nodes, each of which names its node.
void replace_moves(const Transaction& transaction, const std::vector<Event>& former,
                   std::vector<Event> fresh);

// Where `fresh` has a key twice, the last counts. Those in `begun_earlier` began before the entries
// that were folded, and are found by their keys.
void replace_incidents(Database& database, NodeId node, const std::vector<Incident>& former,
                       const std::vector<Incident>& fresh, const std::set<RowKey>& begun_earlier);

}  // namespace gpuinv::collector
