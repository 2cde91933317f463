#include "config/slurm_settings.h"

namespace gpuinv {

SlurmSettings read_slurm_settings(const Setting& section) {
  section.read({});
  return {};
}

}  // namespace gpuinv
