#pragma once

// What each receiver of messages has been told. Collectors that share a database take turns at it.

#include "collector/store/database.h"

namespace gpuinv::collector {

// A collector may save a receiver's state only under the number after the one that it has read.
struct Turn {
  std::int64_t number = 0;      // It rises with each write, and is 0 before the first.
  std::int64_t held_until = 0;  // In milliseconds. No collector sends before then.
};

inline Turn load_turn(Database& database, const std::string& receiver) {
  Turn turn;
  database.query("SELECT turn, held_until FROM receivers WHERE name = ?", receiver)
      .next(turn.number, turn.held_until);
  return turn;
}

inline std::string load_receiver_state(Database& database, const std::string& receiver) {
  return database.bytes("SELECT packed FROM receivers WHERE name = ?", receiver).value_or("");
}

// Saves the state. False if another collector has taken this turn.
inline bool take_turn(Database& database, const std::string& receiver, Turn turn,
                      std::string_view receiver_state) {
  if (load_turn(database, receiver).number + 1 != turn.number) return false;
  database.run(
      "INSERT INTO receivers VALUES (?1, ?2, ?3, ?4) "
      "ON CONFLICT (name) DO UPDATE SET turn = ?2, held_until = ?3, packed = ?4",
      receiver, turn.number, turn.held_until, Blob{receiver_state});
  return true;
}

// The ids of incidents up to `last_incident` that got worse after that event, and have ended.
inline std::vector<std::int64_t> worsened_and_ended(Database& database, std::int64_t after_event,
                                                    std::int64_t last_incident) {
  return database
      .query(
          "SELECT DISTINCT incidents.id FROM events JOIN incidents ON incidents.node_id = "
          "events.node_id AND ended_at >= occurred_at AND started_at <= occurred_at AND code = "
          "after AND coalesce(incidents.device, '') = coalesce(events.device, '') "
          "WHERE kind = 'finding_raised' AND events.id > ? AND incidents.id + 0 <= ?",
          after_event, last_incident)
      .all<std::int64_t>();
}

// The ids of the incidents `out_of_service` that a repair ended between these events.
inline std::vector<std::int64_t> repaired_drains(Database& database, std::int64_t after_event,
                                                 std::int64_t last_event) {
  return database
      .query(
          "SELECT DISTINCT incidents.id FROM events JOIN incidents ON incidents.node_id = "
          "events.node_id AND ended_at = occurred_at AND code = 'out_of_service' "
          "WHERE kind = 'node_repaired' AND events.id > ? AND events.id <= ?",
          after_event, last_event)
      .all<std::int64_t>();
}

}  // namespace gpuinv::collector
