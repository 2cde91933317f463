#pragma once

// Chooses and orders the GPUs that Slurm is told of, and works out their Cores= and Links=.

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

// What AutoDetect calls it.
std::string detected_name(const SlurmGpu& gpu);

// Whether it is a GPU that its driver has taken, even if it is not offered to jobs.
bool is_at_hand(const Inventory& inventory, const Device& device);

// All that a site's files could name, in the order in which their runtime numbers them.
std::vector<SlurmGpu> slurm_gpus_at_hand(const Inventory& inventory, const SlurmSettings& settings);

// Whether all sockets and all cores are alike, which is the only kind of machine Slurm can number.
bool is_regular(const Cpu& cpu);

// The Cores= of a device: Slurm's logical cores, which count socket by socket and without threads.
// Nothing unless it is near exactly one socket or all, since Slurm 25.11 takes no other.
OptionalText slurm_cores(const Cpu& cpu, const Device& device);

// The Links= of one GPU of the list.
std::string slurm_links(const SlurmGpu& gpu, const std::vector<SlurmGpu>& gpus);

// Throws Error for a GPU that has failed or is unknown, unless the settings say to skip it.
SlurmGpus choose_slurm_gpus(const Inventory& inventory, const SlurmSettings& settings);

}  // namespace gpuinv
