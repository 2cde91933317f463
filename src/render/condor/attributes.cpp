#include "render/condor/attributes.h"

#include <fmt/core.h>

#include <cmath>

#include "base/find.h"
#include "base/text.h"
#include "inventory/cuda_attributes.h"
#include "inventory/opencl_properties.h"
#include "inventory/queries.h"

namespace gpuinv {
namespace {

// What is unknown is left out.
template <class T>
void put(CondorAd& ad, const char* key, const std::optional<T>& value) {
  if (!value) return;
  if constexpr (std::is_same_v<T, std::string>) {
    ad[key] = classad_string(*value);
  } else {
    ad[key] = fmt::format("{}", *value);
  }
}

template <class Number>
void put_memory(CondorAd& ad, const std::optional<Number>& bytes) {
  if (bytes) ad["GlobalMemoryMb"] = fmt::format("{:.0f}", std::nearbyint(1.0 * *bytes / kMiB));
}

// condor_gpu_discovery computes in single precision, and at some clocks that shows.
void put_clock(CondorAd& ad, const std::optional<float>& khz) {
  if (khz) ad["ClockMhz"] = fmt::format("{:.2f}", static_cast<double>(*khz * 1e-3F));
}

std::optional<float> top_clock_khz(const Device& device) {
  if (!device.max_clock_mhz) return std::nullopt;
  return static_cast<float>(*device.max_clock_mhz) * 1000;
}

// Versions are printed without quotes, so nothing but two numbers may pass.
std::optional<std::pair<int, int>> major_and_minor(const OptionalText& version) {
  const auto parts = split(version.value_or(""), ".");
  if (parts.size() < 2) return std::nullopt;
  const auto major = parse_number<std::uint16_t>(parts[0]);
  const auto minor = parse_number<std::uint16_t>(parts[1]);
  if (!major || !minor) return std::nullopt;
  return std::pair<int, int>(*major, *minor);
}

void put_version(CondorAd& ad, const char* key, const OptionalText& text) {
  if (const auto version = major_and_minor(text)) {
    ad[key] = fmt::format("{}.{}", version->first, version->second);
  }
}

std::optional<int> cuda_attribute(const Device& device, std::string_view name) {
  return device.cuda ? attribute(*device.cuda, name) : std::nullopt;
}

// HIP reads gfx90a as 9.0, gfx942 as 9.4 and gfx1100 as 11.0.
OptionalText hip_capability(const OptionalText& target) {
  constexpr std::string_view kPrefix = "gfx";
  if (!target || !target->starts_with(kPrefix) || target->size() < kPrefix.size() + 3) return {};
  const std::string digits = target->substr(kPrefix.size());
  return digits.substr(0, digits.size() - 2) + '.' + digits[digits.size() - 2];
}

}  // namespace

std::string classad_string(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : one_line(text)) {
    if (letter == '"') literal += '\\';
    if (letter == '(' && literal.find('$') != literal.npos) literal += ' ';  // No $(MACRO).
    // HTCondor's old and new syntax disagree on backslashes, so none is printed.
    literal += letter == '\\' ? '/' : letter;
  }
  return literal + '"';
}

CondorAd nvidia_ad(const Software& software, const Unit& unit, bool extra) {
  const Device& device = *unit.device;
  const bool is_whole = unit.partition == nullptr;
  const Cuda cuda = device.cuda && is_whole ? *device.cuda : Cuda{};
  const auto either = [](const auto& first, const auto& second) { return first ? first : second; };

  CondorAd ad;
  put_version(ad, "Capability", compute_capability(device));
  put(ad, "DeviceName", either(is_whole ? cuda.name : unit.partition->name, device.name));
  if (device.pci) {
    const PciAddress& address = device.pci->address;
    ad["DevicePciBusId"] = fmt::format("\"{:04X}:{:02X}:{:02X}.{:X}\"", address.domain, address.bus,
                                       address.device, address.function);
  }
  // The starter puts "GPU-" before this, unless it is a MIG instance's.
  const OptionalText uuid = is_whole ? device.uuid : unit.id();
  put(ad, "DeviceUuid", uuid && uuid->starts_with("GPU-") ? uuid->substr(4) : uuid);
  if (const auto version = major_and_minor(software.cuda_driver)) {
    ad["DriverVersion"] = fmt::format("{}.{}", version->first, version->second * 10 % 100);
    ad["MaxSupportedVersion"] = std::to_string(version->first * 1000 + version->second * 10);
  }
  put(ad, "NvidiaDriver", software.nvidia_driver);
  const auto ecc = cuda_attribute(device, "ecc_enabled");
  put(ad, "ECCEnabled", ecc ? std::optional(*ecc != 0) : device.ecc.enabled);
  put_memory(ad, either(cuda.global_memory_bytes, unit.memory_bytes()));
  if (!extra) return ad;

  const auto clock = cuda_attribute(device, "clock_rate");
  put_clock(ad, clock ? std::optional(static_cast<float>(*clock)) : top_clock_khz(device));
  put(ad, "ComputeUnits", either(cuda.multiprocessors, unit.compute_units()));
  const auto* known =
      find_by(kArchitectures, &Architecture::capability, compute_capability(device));
  put(ad, "CoresPerCU",
      known != nullptr ? known->cores_per_multiprocessor : cuda.cores_per_multiprocessor);
  return ad;
}

CondorAd amd_ad(const Software& software, const Unit& unit, bool extra) {
  const Device& device = *unit.device;
  CondorAd ad;
  put_version(ad, "Capability", hip_capability(device.amd->gfx_target));
  put(ad, "DeviceName", device.name);
  if (device.pci) ad["DevicePciBusId"] = classad_string(to_string(device.pci->address));
  if (unit.partition == nullptr) put(ad, "DeviceUuid", device.amd->unique_id);
  put(ad, "ECCEnabled", device.ecc.enabled);
  put_memory(ad, unit.memory_bytes());
  put(ad, "WarpSize", device.amd->wavefront_size);
  if (const auto rocm = major_and_minor(software.rocm)) ad["Rocm"] = std::to_string(rocm->first);
  if (extra) {
    put_clock(ad, top_clock_khz(device));
    put(ad, "ComputeUnits", unit.compute_units());
  }
  return ad;
}

CondorAd opencl_ad(const OpenClView& view, bool extra) {
  CondorAd ad;
  put(ad, "DeviceName", property<std::string>(view.properties, "name"));
  put_memory(ad, property<std::uint64_t>(view.properties, "global_mem_size"));
  put(ad, "ECCEnabled", property<bool>(view.properties, "error_correction_support"));
  const auto words = split(property<std::string>(view.properties, "version").value_or(""), " ");
  if (words.size() > 1) put_version(ad, "OpenCLVersion", words[1]);
  if (extra) {
    put(ad, "ComputeUnits", property<std::uint64_t>(view.properties, "max_compute_units"));
    put(ad, "ClockMhz", property<std::uint64_t>(view.properties, "max_clock_frequency"));
  }
  return ad;
}

CondorAd readings_ad(const Readings& readings) {
  CondorAd ad;
  put(ad, "FanSpeedPct", readings.fan_percent);
  if (readings.power_watts)
    ad["PowerUsage_mw"] = std::to_string(std::llround(*readings.power_watts * 1000));
  put(ad, "DieTempC", readings.temperature_celsius);
  put(ad, "EccErrorsSingleBit", readings.corrected_errors);
  put(ad, "EccErrorsDoubleBit", readings.uncorrected_errors);
  return ad;
}

}  // namespace gpuinv
