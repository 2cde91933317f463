#pragma once

#include "inventory/inventory.h"

namespace gpuinv {

// What a job can be given: a whole device, or one partition of it.
struct Candidate {
  const Device* device;
  const Partition* partition;

  bool operator==(const Candidate&) const = default;
  const std::string& id() const { return partition != nullptr ? partition->id : device->id; }
  std::optional<int> compute_units() const {
    return partition != nullptr ? partition->compute_units : device->compute_units;
  }
  std::optional<Bytes> memory_bytes() const {
    return partition != nullptr ? partition->memory_bytes : device->memory_bytes;
  }
};

// A job cannot use a partitioned GPU as a whole, so its partitions stand for it.
std::vector<Candidate> candidates_in(const Device& device);

// Cores x clock x 2 (a fused multiply-add). Known only where the cores of a unit are: with CUDA.
std::optional<double> peak_fp32_flops(const Candidate& candidate);

std::string render_best(const Inventory& inventory, const Candidate& candidate);

}  // namespace gpuinv
