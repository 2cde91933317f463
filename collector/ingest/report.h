#pragma once

#include "collector/fleet/summary.h"

namespace gpuinv::collector {

// A posted inventory, with all the work done that needs no database.
struct Report {
  Inventory inventory;  // Without the CUDA attributes and most OpenCL properties.
  std::string body;     // As posted, gzipped.
  std::optional<SlurmNode> slurm;
  OptionalText slurm_error;
};

// Throws Refusal for all that is not a valid inventory within the limits.
Report read_report(std::string body, bool is_gzipped, const SlurmSettings& slurm);

}  // namespace gpuinv::collector
