#include <algorithm>

#include "health/rule.h"
#include "sources/nvidia/source.h"

namespace gpuinv {
namespace {

constexpr FindingKind kNvLinkDown{
    "nvlink_down", Severity::warning, Effect::degrades,
    "Check nvidia-smi nvlink -s, then reset the GPUs. If it returns, reseat the bridge or board."};

// With all its links down, a card has no bridge, unless its siblings reach a switch.
void check_nvlinks_of(const Inventory& inventory, const Device& device, Findings& findings) {
  if (!device.nvidia || device.nvidia->nvlinks_down.value_or(0) == 0 || has_mig_enabled(device))
    return;
  const int up = device.nvidia->nvlinks_up.value_or(0);
  const int down = *device.nvidia->nvlinks_down;
  const bool has_switch =
      std::ranges::any_of(siblings_of(inventory, device), [](const Device* sibling) {
        return !sibling->links.empty() && sibling->links.front().through_switch == true;
      });
  if (up == 0 && !has_switch) return;
  findings.add(kNvLinkDown, &device,
               fmt::format("{} of its {} NVLinks {} down", down, std::int64_t{up} + down,
                           down == 1 ? "is" : "are"));
}

void check_nvlinks(const Inventory& inventory, Findings& findings) {
  for (const Device* gpu : answering_gpus(inventory, "nvidia"))
    check_nvlinks_of(inventory, *gpu, findings);
}

}  // namespace

const HealthRule kNvLinkRule{check_nvlinks, {&kNvLinkDown}};

}  // namespace gpuinv
