#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "health/common_rules.h"

namespace gpuinv {
namespace {

constexpr FindingKind kVbiosDiffers{"vbios_differs", Severity::warning, Effect::degrades,
                                    "Update the firmware so that all cards of a model match."};
constexpr FindingKind kEccDiffers{"ecc_differs", Severity::warning, Effect::degrades,
                                  "Give all cards of a model one ECC mode, then reboot."};
constexpr FindingKind kMemoryDiffers{"memory_differs", Severity::warning, Effect::degrades,
                                     "Check that it is the part that was ordered."};

OptionalText memory_of(const Device& device) {
  return device.memory_bytes ? OptionalText(fmt::format("{} MiB", *device.memory_bytes / kMiB))
                             : std::nullopt;
}

void check_memory_size(const Device& device, std::vector<const Device*> siblings,
                       Findings& findings) {
  // On some cards ECC takes memory, which would be the same finding twice.
  std::erase_if(siblings,
                [&](const Device* other) { return other->ecc.enabled != device.ecc.enabled; });
  // A display takes a little, and a compute API's total leaves out the driver's reserve.
  const Bytes own = device.memory_bytes.value_or(0);
  for (const Device*& other : siblings) {
    if (std::abs(other->memory_bytes.value_or(0) - own) < own / 20) other = &device;
  }
  check_alike(device, siblings, kMemoryDiffers, "memory", memory_of, findings);
}

void check_siblings(const Inventory& inventory, Findings& findings) {
  for (const Device& device : inventory.devices) {
    if (device.presence != Presence::answering) continue;
    const auto siblings = siblings_of(inventory, device);
    // The GPUs of one board, such as a K80's two, have different firmware.
    if (!shares_its_board(inventory, device))
      check_alike(device, siblings, kVbiosDiffers, "VBIOS", &Device::vbios, findings);
    check_alike(device, siblings, kEccDiffers, "ECC mode", ecc_mode_of, findings);
    check_memory_size(device, siblings, findings);
  }
}

}  // namespace

std::optional<std::pair<std::string, int>> commoner_than(const OptionalText& own,
                                                         const std::vector<OptionalText>& all) {
  if (!own) return std::nullopt;
  std::map<std::string, int> others;
  int same = 0;
  for (const OptionalText& value : all) {
    if (value) ++(to_lower(*value) == to_lower(*own) ? same : others[*value]);
  }
  const auto commonest =
      std::ranges::max_element(others, {}, [](const auto& entry) { return entry.second; });
  if (commonest == others.end() || commonest->second < same) return std::nullopt;
  return *commonest;
}

void check_alike(const Device& device, const std::vector<const Device*>& siblings,
                 const FindingKind& kind, std::string_view label,
                 const std::function<OptionalText(const Device&)>& read, Findings& findings) {
  const OptionalText own = read(device);
  std::vector<OptionalText> all;
  all.reserve(siblings.size());
  for (const Device* sibling : siblings) all.push_back(read(*sibling));
  if (const auto usual = commoner_than(own, all)) {
    findings.add(kind, &device,
                 fmt::format("its {} is {}, but {} on {} of the same model", label, *own,
                             usual->first, count_of(usual->second, "GPU")));
  }
}

const HealthRule kSiblingsRule{check_siblings, {&kVbiosDiffers, &kEccDiffers, &kMemoryDiffers}};

}  // namespace gpuinv
