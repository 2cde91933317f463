#pragma once

#include "config/setting.h"
#include "inventory/profile.h"

namespace gpuinv {

std::vector<Profile> read_profiles(const Setting& section);

}  // namespace gpuinv
