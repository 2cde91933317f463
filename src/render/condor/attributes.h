#pragma once

// The attributes of each kind of GPU, in condor_gpu_discovery's names and number formats.

#include "health/offer.h"

namespace gpuinv {

// ClassAd attributes, with their values as they are printed.
using CondorAd = std::map<std::string, std::string>;

CondorAd nvidia_ad(const Software& software, const Unit& unit, bool extra);
CondorAd amd_ad(const Software& software, const Unit& unit, bool extra);
CondorAd opencl_ad(const OpenClView& view, bool extra);
CondorAd readings_ad(const Readings& readings);

// A string literal that the startd and the configuration reader both take as one value.
std::string classad_string(std::string_view text);

}  // namespace gpuinv
