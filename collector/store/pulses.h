#pragma once

// Pulses lie beside the rows that they update, in the order of their arrival. So a fleet's many
// small updates share few pages.

#include "collector/history/pulse.h"
#include "collector/store/database.h"

namespace gpuinv::collector {

// False if its base is no longer the node's, or a later one is there.
bool save_pulse(Database& database, const Pulse& pulse);

// Removes the node's pulse, and gives it.
std::optional<Pulse> take_pulse(Database& database, NodeId node);

// Without their values. Gives the id reached.
std::int64_t for_each_pulse_since(Database& database, std::int64_t id,
                                  const std::function<void(const Pulse&)>& visit);

// Both are gzipped.
struct StoredReport {
  std::string body;
  OptionalText moved;  // Between that and the entry's last report.
};

std::optional<StoredReport> load_stored_report(Database& database, const Entry& entry);

// When the node made its latest report, be that a pulse or a whole one.
Moment last_moment_of(Database& database, NodeId node);

}  // namespace gpuinv::collector
