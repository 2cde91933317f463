#pragma once

// The section `slurm` of the configuration, and the values that Slurm accepts in it.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"

namespace gpuinv {

inline constexpr int kMaxShardsPerGpu = 1024;

// For the nodes that are taken out of service for what gpuinv only infers.
inline constexpr Portion kDefaultBrake{.thousandths = 200};

struct SlurmSettings {
  Portion reserve_memory{.thousandths = 20};
  std::map<std::string, std::string, std::less<>> types;  // A model's name to its Type.
  // In these two, {NAME} stands for the node's label of that name.
  std::vector<std::string> features;
  std::map<std::string, std::string, std::less<>> node_keys;
  int shards = 0;  // For each GPU.
  bool static_mig = false;
  bool constrained_devices = false;  // Jobs see only their own GPUs, so positions do not matter.
  bool skip_failed = false;
  Portion drain_at_most = kDefaultBrake;
};

// Each takes a value as it was typed, and throws Error for one that Slurm would not take.
void set_slurm_type(SlurmSettings& settings, const std::string& model, const std::string& type);
void add_slurm_feature(SlurmSettings& settings, const std::string& feature);
void set_slurm_node_key(SlurmSettings& settings, const std::string& key, const std::string& value);

// The text with each {NAME} replaced, unless the node lacks one of those labels.
std::optional<std::string> with_labels(
    std::string_view text, const std::map<std::string, std::string, std::less<>>& labels);

// A key of a NodeName line, up to Slurm 26.05.
struct SlurmNodeKey {
  std::string_view name;
  bool is_number = false;
  bool is_generated = false;
};

std::vector<std::string> slurm_node_key_names();
const SlurmNodeKey* find_slurm_node_key(std::string_view name);  // In any case.

}  // namespace gpuinv
