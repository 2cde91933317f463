#pragma once

#include "config/setting.h"

namespace gpuinv {

struct SlurmSettings {};

SlurmSettings read_slurm_settings(const Setting& section);

}  // namespace gpuinv
