#include "collector/api/embedded.h"

namespace gpuinv::collector {

std::span<const Asset> embedded_files() {
  static constexpr Asset kAssets[] = {
#include "assets.inc"
  };
  return kAssets;
}

}  // namespace gpuinv::collector
