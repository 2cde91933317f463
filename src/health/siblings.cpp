#include <algorithm>

#include "base/text.h"
#include "health/rules.h"
#include "inventory/cuda_attributes.h"

namespace gpuinv {
namespace {

// Reports a value that is not the commonest. With a tie nothing tells which is right, so all are.
void check_alike(const Device& device, const std::vector<const Device*>& siblings, const char* code,
                 const char* label, OptionalText (*read)(const Device&), Findings& findings) {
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
  findings.add(code, &device,
               fmt::format("its {} is {}, but {} on {} of the same model", label, *own,
                           commonest->first, count_of(commonest->second, "GPU")));
}

}  // namespace

// The board's maker counts, since makers of one model each have firmware of their own.
std::vector<const Device*> siblings_of(const Inventory& inventory, const Device& device) {
  const auto model = [](const Device& of) {
    return std::tie(of.name, of.pci->vendor_id, of.pci->device_id, of.pci->subsystem_vendor_id,
                    of.pci->subsystem_device_id);
  };
  std::vector<const Device*> siblings;
  for (const Device& other : inventory.devices) {
    if (other.presence == Presence::answering && other.pci && device.pci &&
        model(other) == model(device)) {
      siblings.push_back(&other);
    }
  }
  return siblings;
}

void check_siblings(const Inventory& inventory, Findings& findings) {
  for (const Device& device : inventory.devices) {
    if (device.presence != Presence::answering) continue;
    auto siblings = siblings_of(inventory, device);
    // The GPUs of one board, such as a K80's two, have different firmware.
    if (!device.cuda || attribute(*device.cuda, "multi_gpu_board") != 1) {
      check_alike(
          device, siblings, "vbios_differs", "VBIOS", [](const Device& of) { return of.vbios; },
          findings);
    }
    check_alike(
        device, siblings, "ecc_differs", "ECC mode",
        [](const Device& of) {
          return of.ecc.enabled ? OptionalText(*of.ecc.enabled ? "on" : "off") : std::nullopt;
        },
        findings);
    // On some cards ECC takes memory, which would be the same finding twice.
    std::erase_if(siblings,
                  [&](const Device* other) { return other->ecc.enabled != device.ecc.enabled; });
    check_alike(
        device, siblings, "memory_differs", "memory",
        [](const Device& of) {
          return of.memory_bytes ? OptionalText(fmt::format("{} MiB", *of.memory_bytes / kMiB))
                                 : std::nullopt;
        },
        findings);
  }
}

}  // namespace gpuinv
