#pragma once

// The attributes of each kind of GPU, in condor_gpu_discovery's names and number formats.

#include "render/condor/gpus.h"

namespace gpuinv {

// Either takes a null partition for the whole device.
CondorAd nvidia_ad(const Software& software, const Device& device, const Partition* instance,
                   bool extra);
CondorAd amd_ad(const Software& software, const Device& device, const Partition* part, bool extra);

CondorAd opencl_ad(const OpenClView& view, bool extra);
CondorAd readings_ad(const Readings& readings);

// A string literal that the startd and the configuration reader both take as one value.
std::string classad_string(std::string_view text);

}  // namespace gpuinv
