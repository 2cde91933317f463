#pragma once

namespace gpuinv {

// The probes that a command or format needs. `pci` always runs.
struct Sources {
  bool host = true;
  bool management = true;  // nvml and kfd.
  bool cuda = true;
  bool opencl = true;
};

inline constexpr Sources kAllSources{};
inline constexpr Sources kWithoutComputeApis{.cuda = false, .opencl = false};

}  // namespace gpuinv
