#pragma once

#include <limits>

#include "inventory/codec.h"
#include "sources/opencl/queries.h"

namespace gpuinv::fuzz {

// Makes any struct with a `fields` list from a stream of bytes, within the rules of the schema.
// Values are mostly ones that mean something to gpuinv, so that they meet and reach deep.
class Arbitrary {
 public:
  explicit Arbitrary(std::string_view bytes) : bytes_(bytes) {}

  template <class T>
  T make() {
    T value{};
    fill(value, {});
    return value;
  }

 private:
  // Zeros once the bytes have run out, which ends every list.
  std::size_t below(std::size_t limit) {
    if (bytes_.empty()) return 0;
    const auto byte = static_cast<unsigned char>(bytes_.front());
    bytes_.remove_prefix(1);
    return byte % limit;
  }

  std::string text() {
    static const auto kWords = split(
        "nvidia|amd|intel|amdgpu|vfio-pci|10de|1002|mig|sriov|nvlink|xgmi|pci|nvml|cuda|kfd|opencl|"
        "GPU-1|GPU-2|MIG-1|gpu001|NVIDIA H100 80GB HBM3|3g.40gb|9.0|580.178.04|0-15|0-65535|gfx942|"
        "/dev/nvidia0|/dev/dri/renderD128|cl_khr_fp64|clock_rate|"
        "multiprocessor_count|integrated|compute_capability_major|device_lost|a\nName=gpu \"#\\",
        "|");
    if (below(8) != 7) return kWords[below(kWords.size())];
    const auto raw = bytes_.substr(0, below(40));
    bytes_.remove_prefix(std::min(raw.size(), bytes_.size()));
    return valid_utf8(raw);
  }

  void add_property(OpenClProperties& properties) {
    const auto groups = opencl_property_groups();
    const auto& rows = groups[below(2) == 0 ? 0 : below(groups.size())].properties;
    const OpenClProperty& row = rows[below(rows.size())];
    const auto number = make<std::uint64_t>();
    const std::string bytes =
        below(2) == 0 ? text() : std::string(reinterpret_cast<const char*>(&number), sizeof number);
    properties[std::string(row.name)] = decode_opencl_bytes(row.shape, row.names, bytes);
  }

  template <class T>
  void fill(T& value, const Rule& rule) {
    if constexpr (std::same_as<T, bool>) {
      value = below(2) == 1;
    } else if constexpr (std::is_arithmetic_v<T>) {
      const T edges[] = {0, 1, 2, 16, std::numeric_limits<T>::max()};
      value = below(2) == 0 ? edges[below(std::size(edges))] : static_cast<T>(below(256));
    } else if constexpr (std::same_as<T, std::string>) {
      if (!rule.pattern.empty()) return;
      value = text();
      if (rule.max_length != 0 && value[0] == '\0') value = "x";  // An identifier is never empty.
    } else if constexpr (kIsA<T, Name>) {
      fill(value.text, rule);
    } else if constexpr (std::same_as<T, NvmlProperties>) {
      for (const NvmlProperty& row : kNvmlProperties) {
        value[std::string(row.name)] =
            row.is_text ? NvmlValue(text()) : NvmlValue(make<std::uint64_t>());
      }
    } else if constexpr (NamedEnum<T>) {
      value = static_cast<T>(below(names_of(T{}).size()));
    } else if constexpr (std::same_as<T, PciAddress>) {
      value = {static_cast<std::uint32_t>(below(2) << 16), static_cast<std::uint8_t>(below(4))};
    } else if constexpr (std::same_as<T, OpenClProperties>) {
      for (auto count = below(16); count > 0; --count) add_property(value);
    } else if constexpr (kIsA<T, std::optional>) {
      if (below(4) != 0) fill(value.emplace(), rule);
    } else if constexpr (kIsA<T, std::vector>) {
      for (auto count = below(4); count > 0; --count) fill(value.emplace_back(), {});
    } else if constexpr (kIsA<T, std::map>) {
      for (auto count = below(4); count > 0; --count) fill(value[text()] = {}, {});
    } else {
      fields(value, [&](const char*, auto& member, const char* = nullptr, const Rule& own = {}) {
        fill(member, own);
      });
    }
  }

  std::string_view bytes_;
};

}  // namespace gpuinv::fuzz
