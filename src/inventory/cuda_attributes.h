#pragma once

// The tables of CUDA's device attributes that gpuinv records, and of its architectures.

#include <optional>
#include <span>
#include <string_view>

#include "inventory/device.h"

namespace gpuinv {

struct CudaAttribute {
  int id;                 // The value of CU_DEVICE_ATTRIBUTE_<NAME>.
  std::string_view name;  // NAME in lower case: the key in the inventory.
  std::string_view label;
};

std::span<const CudaAttribute> cuda_attributes();

std::optional<int> attribute(const Cuda& cuda, std::string_view name);

// What follows from a compute capability, which the driver does not report.
struct Architecture {
  std::string_view capability;
  std::string_view name;
  int cores_per_multiprocessor;  // FP32. No CUDA attribute gives it.
};

// Only whole matches count: a new capability may belong to a new architecture, as 10.7 does.
inline constexpr Architecture kArchitectures[] = {
    {"1.0", "Tesla", 8},        {"1.1", "Tesla", 8},        {"1.2", "Tesla", 8},
    {"1.3", "Tesla", 8},        {"2.0", "Fermi", 32},       {"2.1", "Fermi", 48},
    {"3.0", "Kepler", 192},     {"3.2", "Kepler", 192},     {"3.5", "Kepler", 192},
    {"3.7", "Kepler", 192},     {"5.0", "Maxwell", 128},    {"5.2", "Maxwell", 128},
    {"5.3", "Maxwell", 128},    {"6.0", "Pascal", 64},      {"6.1", "Pascal", 128},
    {"6.2", "Pascal", 128},     {"7.0", "Volta", 64},       {"7.2", "Volta", 64},
    {"7.5", "Turing", 64},      {"8.0", "Ampere", 64},      {"8.6", "Ampere", 128},
    {"8.7", "Ampere", 128},     {"8.8", "Ampere", 128},     {"8.9", "Ada", 128},
    {"9.0", "Hopper", 128},     {"10.0", "Blackwell", 128}, {"10.1", "Blackwell", 128},
    {"10.3", "Blackwell", 128}, {"10.7", "Rubin", 128},     {"11.0", "Blackwell", 128},
    {"12.0", "Blackwell", 128}, {"12.1", "Blackwell", 128},
};

}  // namespace gpuinv
