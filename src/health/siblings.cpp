#include <algorithm>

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

// Reports a value that is not the commonest. With a tie nothing tells which is right, so all are.
void check_alike(const Device& device, const std::vector<const Device*>& siblings,
                 const FindingKind& kind, const char* label, OptionalText (*read)(const Device&),
                 Findings& findings) {
  const OptionalText own = read(device);
  if (!own) return;
  std::map<std::string, int> others;
  int same = 0;
  for (const Device* sibling : siblings) {
    if (const OptionalText value = read(*sibling))
      ++(to_lower(*value) == to_lower(*own) ? same : others[*value]);
  }
  const auto commonest =
      std::ranges::max_element(others, {}, [](const auto& entry) { return entry.second; });
  if (commonest == others.end() || commonest->second < same) return;
  findings.add(kind, &device,
               fmt::format("its {} is {}, but {} on {} of the same model", label, *own,
                           commonest->first, count_of(commonest->second, "GPU")));
}

void check_siblings(const Inventory& inventory, Findings& findings) {
  for (const Device& device : inventory.devices) {
    if (device.presence != Presence::answering) continue;
    auto siblings = siblings_of(inventory, device);
    // The GPUs of one board, such as a K80's two, have different firmware.
    if (!shares_its_board(inventory, device)) {
      check_alike(
          device, siblings, kVbiosDiffers, "VBIOS", [](const Device& of) { return of.vbios; },
          findings);
    }
    check_alike(
        device, siblings, kEccDiffers, "ECC mode",
        [](const Device& of) {
          return of.ecc.enabled ? OptionalText(*of.ecc.enabled ? "on" : "off") : std::nullopt;
        },
        findings);
    // On some cards ECC takes memory, which would be the same finding twice.
    std::erase_if(siblings,
                  [&](const Device* other) { return other->ecc.enabled != device.ecc.enabled; });
    check_alike(
        device, siblings, kMemoryDiffers, "memory",
        [](const Device& of) {
          return of.memory_bytes ? OptionalText(fmt::format("{} MiB", *of.memory_bytes / kMiB))
                                 : std::nullopt;
        },
        findings);
  }
}

}  // namespace

const HealthRule kSiblingsRule{check_siblings, {&kVbiosDiffers, &kEccDiffers, &kMemoryDiffers}};

}  // namespace gpuinv
