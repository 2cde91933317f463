#include "sources/nvidia/source.h"
#include "sources/opencl/source.h"

namespace gpuinv {

std::span<const BackEnd* const> back_ends() {
  static constexpr const BackEnd* kBackEnds[] = {&kCudaBackEnd, &kOpenClBackEnd};
  return kBackEnds;
}

}  // namespace gpuinv
