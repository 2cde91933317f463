#pragma once

#include "render/slurm/node.h"

namespace gpuinv {

// What a job gets for --gres=gpu:1: a whole device, or one partition of it.
struct SlurmGpu {
  const Device* device = nullptr;
  const Partition* partition = nullptr;
  SlurmType type;
  std::vector<std::string> files;
};

struct SlurmGpus {
  std::vector<SlurmGpu> offered;  // In the order in which their runtime numbers them.
  std::vector<std::string> left_out;
  std::vector<std::string> warnings;
};

// Throws Error for a GPU that has failed or is unknown, unless the settings say to skip it.
SlurmGpus choose_slurm_gpus(const Inventory& inventory, const SlurmSettings& settings);

}  // namespace gpuinv
