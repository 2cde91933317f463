#include "inventory/device_choice.h"

#include "base/error.h"
#include "base/find.h"
#include "base/text.h"

namespace gpuinv {

bool is_named_by(const Device& device, const std::string& word) {
  if (const auto address = parse_typed_address(word))
    return device.pci && device.pci->address == address;
  if (device.serial == word) return true;
  const auto has_the_file = [&](const auto& unit) { return contains(unit.device_files, word); };
  if (has_the_file(device) || std::ranges::any_of(device.partitions, has_the_file)) return true;
  const auto begins = [&](const std::string& id) {
    return to_lower(id).starts_with(to_lower(word)) ||
           to_lower(id).starts_with("gpu-" + to_lower(word));
  };
  return begins(device.id) || std::ranges::any_of(device.partitions, begins, &Partition::id);
}

bool is_model(const Device& device, std::string_view words) {
  constexpr std::string_view kBetweenWords = " -_/[]()";
  const auto wanted = split(to_lower(words), kBetweenWords);
  const auto name = split(to_lower(device.name.value_or("")), kBetweenWords);
  return !wanted.empty() &&
         std::search(name.begin(), name.end(), wanted.begin(), wanted.end()) != name.end();
}

bool is_meant_by(const Device& device, const std::string& word) {
  constexpr std::size_t kShortestId = 7;  // As in 3a:00.0.
  return is_model(device, word) || device.serial == word ||
         (word.size() >= kShortestId && is_named_by(device, word));
}

std::size_t select_device(const std::vector<Device>& devices, const std::string& word) {
  constexpr std::size_t kLongestPosition = 3;  // More digits are the start of a UUID.
  if (const auto position = parse_number<std::size_t>(word);
      position && word.size() <= kLongestPosition) {
    if (*position < devices.size()) return *position;
    throw Error("there is no device {}: the list has {}, counted from 0", word,
                count_of(devices.size(), "device"));
  }
  std::vector<std::string> ids;
  std::size_t found = 0;
  for (std::size_t position = 0; position < devices.size(); ++position) {
    if (devices[position].id == word) return position;
    if (!is_named_by(devices[position], word)) continue;
    ids.push_back(devices[position].id);
    found = position;
  }
  if (ids.empty())
    throw Error("no device has the id, PCI address, serial number or file '{}'", word);
  if (ids.size() > 1) throw Error("'{}' fits several devices: {}", word, join(ids, ", "));
  return found;
}

}  // namespace gpuinv
