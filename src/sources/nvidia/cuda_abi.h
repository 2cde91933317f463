#pragma once

// The part of CUDA's ABI that gpuinv calls. tests/probe/abi_test.cpp holds it against cuda.h.

#include "scan/library.h"

namespace gpuinv::cuda {

struct Uuid {
  unsigned char bytes[16];
};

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

}  // namespace gpuinv::cuda
