#pragma once

// Chooses and numbers the GPUs that HTCondor is told of.

#include "config/condor_settings.h"
#include "render/condor/attributes.h"

namespace gpuinv {

// What a job gets for request_gpus = 1.
struct CondorGpu {
  std::optional<int> index;  // Its number in its runtime; MIG instances have none.
  OptionalText long_id;      // "GPU-UUID" or "MIG-UUID".
  CondorAd properties;
  CondorAd readings;
};

struct CondorGpus {
  std::string prefix = "CUDA";
  std::vector<CondorGpu> offered;
  OptionalText why_blind;
  std::vector<std::string> warnings;
};

// The usable GPUs of the back ends that the settings choose, in the original's order.
CondorGpus choose_condor_gpus(const Inventory& inventory, const CondorSettings& settings);

// Whether the choice needs OpenCL's answers, which an inventory made without it can already tell.
bool condor_needs_opencl(const Inventory& inventory, const CondorSettings& settings);

}  // namespace gpuinv
