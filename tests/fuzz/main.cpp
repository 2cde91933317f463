// libFuzzer's entry; scripts/fuzz runs it.

#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "base/find.h"
#include "fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const gpuinv::fuzz::Target kTarget = [] {
    const auto all = gpuinv::fuzz::targets();
    const char* name = std::getenv("GPUINV_FUZZ_TARGET");
    const auto* found = gpuinv::find_by(all, &gpuinv::fuzz::Target::name, name ? name : "");
    if (found == nullptr) throw std::invalid_argument("GPUINV_FUZZ_TARGET names no target");
    return *found;
  }();
  kTarget.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
