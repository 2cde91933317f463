#pragma once

#include <optional>

#include "config/setting.h"

namespace gpuinv {

inline constexpr int kMaxShardsPerGpu = 1024;

struct SlurmSettings {
  std::optional<Bytes> reserve_memory;                    // Unset: 2 % of the node's memory.
  std::map<std::string, std::string, std::less<>> types;  // A model's name to its Type.
  int shards = 0;                                         // For each GPU.
  bool static_mig = false;
  bool constrained_devices = false;  // Jobs see only their own GPUs, so positions do not matter.
  bool skip_failed = false;
};

SlurmSettings read_slurm_settings(const Setting& section);

std::optional<std::string> why_not_a_slurm_type(std::string_view type);

}  // namespace gpuinv
