#pragma once

// Reads what an agent posts. An inventory is held to the schema and the limits, and a heartbeat may
// change no more than readings.

#include "collector/model/error_counts.h"
#include "collector/model/observation.h"
#include "collector/model/order.h"
#include "collector/model/refusal.h"
#include "collector/store/card_tests.h"
#include "config/config.h"
#include "render/slurm/node.h"

namespace gpuinv::collector {

// A posted inventory, with all the work done that needs no database.
struct Report {
  std::string id;
  ReportClock origin;
  Observation seen;
  std::string packed;  // The observation, as it is stored.
  std::string digest;  // Equal for two reports between which nothing has happened.
  std::string body;    // As posted, gzipped.
  std::vector<CardErrors> errors;
  std::vector<ListedFault> faults;
  std::vector<CardTest> tests;
  std::optional<SlurmNode> slurm;
  bool skips_failed_gpus = false;  // Whether Slurm's files leave out failed GPUs.
  OptionalText slurm_error;
  // The host names that its sender may report as. Unset for any.
  std::optional<std::vector<std::string>> bound_names;
};

// Throws Refusal for all that is not a valid inventory within the limits.
Report read_report(std::string body, bool is_gzipped, const Config& config);

Report make_report(const Inventory& inventory, std::string gzipped, const SlurmSettings& slurm);

// What an agent names its base report by. It changes with the collector's settings, since new ones
// take effect only with a whole report.
std::string base_token(NodeId node, const std::string& mark, const Config& config);

struct PostedHeartbeat {
  std::string token;
  std::string body;
  bool is_gzipped = false;
  Arrival arrival;
};

NodeId node_of_token(const std::string& token);

// `last` is that of the node which the token names. A heartbeat that comes again gives that one.
// Throws Refusal.
Heartbeat read_heartbeat(PostedHeartbeat posted, const Heartbeat& last, const Config& config);

Refusal needs_whole_report(std::string_view cause = "its base is not the node's latest");

}  // namespace gpuinv::collector
