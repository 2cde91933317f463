#pragma once

// Decides what is news to a receiver, from what it has been told and the incidents as they are.

#include "collector/model/facts.h"

namespace gpuinv::collector {

// An incident that had ended this long before it became known comes from old reports.
inline constexpr Timestamp kOldNews = 86'400;

// An incident or a node's silence, of which records.cpp stores as much as messages need. One that
// was erased with its node has an end but no outcome.
struct Alarm : Incident {
  bool is_acknowledged = false;
};

inline Alarm alarm_of(const Incident& one) { return {one, one.acknowledgement.has_value()}; }

enum class News {
  started,
  worsened,        // It is more severe, or another fault has joined it.
  flapping,        // It keeps coming back, so its end is told only after a calm hour.
  unacknowledged,  // It has outlasted its acknowledgement.
  ended,
  repaired,  // Its node is back in service, and nobody had to act. Not for Alertmanager.
  lifted,    // Only for Alertmanager: it is acknowledged, or its labels have changed.
};
constexpr auto names_of(News) {
  return enum_names("started", "worsened", "flapping", "unacknowledged", "ended", "repaired",
                    "lifted");
}

struct Notice {
  News news = News::started;
  Alarm alarm;
  int times = 0;  // How often it has started without a calm hour between.
};

// One finding on one card or node, while it is open or has lately been.
struct Watch {
  Alarm alarm;           // Its latest occurrence.
  bool is_told = false;  // The receiver has been told of its start, and not yet of its end.
  int times = 0;
};

struct ReceiverState {
  // The highest ids that have been read for it.
  std::int64_t last_incident = 0;
  std::int64_t last_event = 0;
  Timestamp gathered_at = 0;
  std::map<std::string, Watch> watches;
  // What is still to be sent. The next message holds the first of these, and keeps its id until
  // the receiver has taken it.
  std::vector<Notice> unsent;
  std::string message_id;
  std::vector<std::int64_t> sent_ms;  // When it was last sent news, which sets the next pause.
  std::optional<int> most_notices;    // In one message, once the receiver has found one too large.
  bool has_taken_one = false;
};

// The ids of the incidents and silences that were open when they were last read.
std::vector<std::int64_t> awaited_ids(const ReceiverState& state);

// Adds a notice for each piece of news. `incidents` must hold the awaited ones, all that are open,
// and all that are new to the receiver. True if the state has changed.
bool take_in(ReceiverState& state, std::vector<Incident> incidents, Timestamp now);

}  // namespace gpuinv::collector
