#pragma once

// What queries know of a node. The whole fleet's summaries stay in memory, so they are small.

#include "inventory/inventory.h"
#include "render/slurm/node.h"

namespace gpuinv::collector {

// Seconds since 1970, by the collector's clock.
using Timestamp = std::int64_t;

// From best to worst, and then the one that only time can bring.
enum class NodeState { ok, unknown, warning, critical, stale };
constexpr auto names_of(NodeState) {
  return enum_names("ok", "unknown", "warning", "critical", "stale");
}

// What the equal devices of a node share.
struct Model {
  DeviceType type = DeviceType::gpu;
  OptionalText vendor;
  OptionalText name;
  OptionalText driver;
  OptionalText vbios;
  OptionalText capability;
  std::optional<Bytes> memory_bytes;
  bool memory_shared_with_host = false;
  std::string extensions;  // OpenCL's, with a space before and after each.

  bool operator==(const Model&) const = default;
};

struct DeviceSummary {
  std::string id;            // The last known one.
  OptionalText reported_id;  // Its id in the latest inventory, where that is another.
  OptionalText serial;
  std::optional<PciAddress> address;
  State state = State::ok;
  bool has_uuid = false;    // Then the id is that.
  bool last_known = false;  // It does not answer, and earlier reports say what it is.
  int partitions = 0;
  int model = 0;  // A position in the node's models.
};

struct NodeSummary {
  std::string hostname;
  Timestamp first_seen = 0;
  Timestamp last_seen = 0;
  std::string collected_at;
  NodeState reported_state = NodeState::ok;
  OptionalText problem;               // The worst finding's message.
  std::vector<std::string> findings;  // The codes of those above info, each once.
  bool blind = false;
  OptionalText make;
  OptionalText product;
  Labels labels;
  std::vector<Model> models;
  std::vector<DeviceSummary> devices;
  std::optional<SlurmNode> slurm;  // From the last inventory that could be described.
  OptionalText slurm_error;        // Why the latest could not.

  const Model& model_of(const DeviceSummary& device) const { return models.at(device.model); }
  int gpu_count() const;
};

// All but the times and Slurm. `known` is what `follow` made of `latest`.
NodeSummary summarize(const Inventory& latest, const Inventory& known);

// One report must not fill the memory, or every list, with a name of megabytes.
std::string clip(std::string_view text, std::size_t longest = 255);
OptionalText clip_known(const OptionalText& text);

}  // namespace gpuinv::collector
