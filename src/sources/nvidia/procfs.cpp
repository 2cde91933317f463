#include "scan/sysfs.h"
#include "sources/pci/details.h"

namespace gpuinv {

// The open and the proprietary module word the line differently, so look for the dotted number.
OptionalText parse_nvidia_version(std::string_view text) {
  for (const std::string& word : split(text.substr(0, text.find('\n')), " \t")) {
    if (word.find_first_not_of("0123456789.") == std::string::npos && split(word, ".").size() > 1) {
      return word;
    }
  }
  return std::nullopt;
}

void take_nvidia_information(const std::vector<std::string>& lines, Device& device) {
  if (lines.empty()) return;
  const auto known = [&](std::string_view key) -> OptionalText {
    OptionalText value = value_of(lines, key, ':');
    if (!value || value == "Unknown" || value == "N/A" || value->find('?') != std::string::npos) {
      return std::nullopt;
    }
    return value;
  };
  device.name = known("Model");
  device.uuid = known("GPU UUID");
  if (const OptionalText vbios = known("Video BIOS"))
    device.vbios = to_upper(*vbios);  // As NVML's.
  Nvidia& nvidia = device.nvidia.emplace();
  nvidia.minor_number = parse_count<int>(known("Device Minor"));
  for (const char* key : {"GPU Excluded", "Blacklisted"}) {  // The latter before driver 470.
    if (const OptionalText answer = known(key)) nvidia.excluded = answer == "Yes";
  }
}

}  // namespace gpuinv
