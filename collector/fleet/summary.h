#pragma once

// What queries know of a node. The whole fleet's summaries stay in memory, so they are small.

#include <set>

#include "base/shared.h"
#include "collector/history/memory.h"
#include "collector/history/pulse.h"
#include "render/slurm/node.h"

namespace gpuinv::collector {

struct DeviceSummary {
  std::string id;            // The last known one.
  OptionalText reported_id;  // Its id in the latest inventory, where that is another.
  OptionalText serial;
  std::optional<PciAddress> address;
  OptionalText slot;
  Timestamp since = 0;  // In this slot; for a card with a UUID, in this boot.
  State state = State::ok;
  bool is_offered = false;
  bool has_uuid = false;    // Then the id is that.
  bool last_known = false;  // It does not answer, and earlier reports say what it is.
  int partitions = 0;
  int model = 0;  // A position in the node's models.
};

// What acknowledgements make of a node's state.
struct Coverage {
  bool has_acknowledgement = false;
  bool covers_absence = false;
  Health uncovered;                // By the worst incident that none of them covers.
  std::optional<Timestamp> until;  // When the first of them expires.
};

struct NodeSummary {
  NodeId id = 0;
  std::string hostname;
  Timestamp first_seen = 0;
  Timestamp last_seen = 0;
  std::string collected_at;
  NodeState reported_state = NodeState::ok;
  OptionalText problem;               // The worst finding's message.
  std::vector<std::string> findings;  // The codes of those above info, each once.
  bool blind = false;
  bool is_silent = false;  // An event has said so.
  OptionalText make;
  OptionalText product;
  OptionalText machine_serial;
  Coverage coverage;
  Labels labels;
  Shared<std::vector<Model>> models;
  Shared<std::vector<DeviceSummary>> devices;  // By address, and then by id.
  std::optional<SlurmNode> slurm;              // From the last inventory that could be described.
  OptionalText slurm_error;                    // Why the latest could not.
  std::optional<Base> base;                    // Unless its next report must be a whole one.

  const Model& model_of(const DeviceSummary& device) const { return models.at(device.model); }
  int gpu_count() const;
};

// Sets all but its name, its times and Slurm. `raised` are the collector's own findings, and the
// cards `elsewhere` have since been seen in other nodes.
void summarize(NodeSummary& node, const Observation& seen, const Memory& memory,
               std::vector<Complaint> raised, const std::set<std::string>& elsewhere);

}  // namespace gpuinv::collector
