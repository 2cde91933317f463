#pragma once

namespace gpuinv {

// The probes that a command or format needs. `pci` always runs.
struct Sources {
  bool host = true;
  bool management = true;  // nvml and kfd.
  bool cuda = true;
  bool opencl = true;
  bool sensors = true;  // NVML's clocks, power and temperature: a quarter of its time.
};

inline constexpr Sources kAllSources{};
inline constexpr Sources kWithoutComputeApis{.cuda = false, .opencl = false};
inline constexpr Sources kLayoutOnly{.cuda = false, .opencl = false, .sensors = false};

}  // namespace gpuinv
