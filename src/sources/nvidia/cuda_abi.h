#pragma once

// The part of CUDA's ABI that gpuinv calls. tests/probe/abi_test.cpp holds it against cuda.h.

#include "scan/library.h"

namespace gpuinv {
namespace cuda {

struct Uuid {
  unsigned char bytes[16];
};

// The errors that gpuinv tells apart.
inline constexpr int kStubLibrary = 34;
inline constexpr int kNoDevice = 100;
inline constexpr int kSystemNotReady = 802;
inline constexpr int kDriverMismatch = 803;
inline constexpr int kCompatibilityNotSupported = 804;

inline constexpr Symbol<int(unsigned)> kInit{"cuInit"};
inline constexpr Symbol<int(int*)> kDriverGetVersion{"cuDriverGetVersion"};
inline constexpr Symbol<int(int, const char**)> kGetErrorName{"cuGetErrorName"};
inline constexpr Symbol<int(int*)> kGetCount{"cuDeviceGetCount"};
inline constexpr Symbol<int(int*, int)> kGet{"cuDeviceGet"};
inline constexpr Symbol<int(char*, int, int)> kGetName{"cuDeviceGetName"};
inline constexpr Symbol<int(char*, int, int)> kGetPciBusId{"cuDeviceGetPCIBusId"};
inline constexpr Symbol<int(std::size_t*, int)> kTotalMem{"cuDeviceTotalMem_v2"};
inline constexpr Symbol<int(int*, int, int)> kGetAttribute{"cuDeviceGetAttribute"};
// Under MIG the first gives the GPU's UUID, and the second (from CUDA 11.4) the instance's.
inline constexpr Symbol<int(Uuid*, int)> kGetUuid{"cuDeviceGetUuid"};
inline constexpr Symbol<int(Uuid*, int)> kGetInstanceUuid{"cuDeviceGetUuid_v2"};
// In libcudart.
inline constexpr Symbol<int(int*)> kRuntimeGetVersion{"cudaRuntimeGetVersion"};

}  // namespace cuda

// Turns any CUDA error code into a ProbeStop that names the call and the error.
inline void require_cuda(const Library& library, const char* call, int code) {
  if (code == 0) return;
  if (code == Library::kNoSuchFunction) {
    throw ProbeStop(ProbeStatus::failed, fmt::format("the library has no {}", call));
  }
  const char* name = nullptr;
  library.call(cuda::kGetErrorName, code, &name);
  throw ProbeStop(
      code == cuda::kNoDevice ? ProbeStatus::absent : ProbeStatus::failed,
      fmt::format("{} gave error {}, {}", call, code, name != nullptr ? name : "unnamed"), code);
}

}  // namespace gpuinv
