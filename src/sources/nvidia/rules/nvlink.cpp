// Whether the GPUs have joined their NVLink fabric, and whether their links are up.

#include <algorithm>

#include "base/find.h"
#include "base/text.h"
#include "health/common_rules.h"
#include "health/rule.h"
#include "inventory/device_choice.h"
#include "sources/nvidia/cuda_abi.h"
#include "sources/nvidia/source.h"

namespace gpuinv {
namespace {

constexpr FindingKind kFabricNotJoined{
    "fabric_not_joined", Severity::critical, Effect::withholds,
    "Read the log of Fabric Manager, which must have exactly the driver's version, and start it.",
    Basis::inferred};
constexpr FindingKind kFabricUnhealthy{
    "fabric_unhealthy", Severity::warning, Effect::degrades,
    "Read the log of Fabric Manager, and check the NVLink switches and their cables.",
    Basis::stated};
constexpr FindingKind kCliqueDiffers{
    "fabric_clique_differs", Severity::warning, Effect::degrades,
    "It has no NVLink path to the others. Check the rack's partitions, then reset it. Run `gpuinv "
    "pause` before a reset."};

bool does_cuda_refuse(const Inventory& inventory, const Device& gpu) {
  const Probe* probe = find_probe(inventory, kCudaProbe);
  return probe != nullptr && !gpu.cuda &&
         (probe->status == ProbeStatus::ok || probe->error_code == cuda::kSystemNotReady);
}

// The driver registers a GPU anew on purpose, such as when its partition changes. So a registration
// in progress is critical only once it has lasted, or CUDA refuses the GPU too.
void check_joined(const Inventory& inventory, const Device& gpu, bool any_has_joined,
                  Findings& findings) {
  constexpr int kLongWaitMinutes = 5;
  const OptionalText& state = gpu.nvidia->fabric_state;
  const bool has_failed_to = state == "failed";
  if (!state || state == "completed" || (!has_failed_to && has_just_booted(inventory.node))) return;
  const bool is_stated = has_failed_to || does_cuda_refuse(inventory, gpu);
  const bool may_yet_join =
      !is_stated && state != "not_started" && gpu.nvidia->fabric_wait_minutes < kLongWaitMinutes;
  Finding& finding = findings.add(
      may_yet_join ? kFabricNotJoined.as(Severity::warning, Effect::degrades) : kFabricNotJoined,
      &gpu,
      has_failed_to            ? "it could not join the NVLink fabric"
      : state == "not_started" ? "it has not begun to join the NVLink fabric"
                               : "it is still waiting to join the NVLink fabric");
  if (is_stated) finding.basis = Basis::stated;
  if (!any_has_joined) lay_on_the_node(finding);
  if (!any_has_joined && !has_failed_to) finding.blame = Blame::software;
}

bool is_cut_from_fabric(const Device* gpu) { return gpu->nvidia->fabric_health == "unhealthy"; }

// The driver refuses all traffic over NVLink to and from a GPU whose summary is "unhealthy".
void check_fabric_health(const Inventory& inventory, const Device& gpu, bool all_are_cut,
                         Findings& findings) {
  const Nvidia& nvidia = *gpu.nvidia;
  if (nvidia.fabric_faults.empty() && nvidia.fabric_health.value_or("healthy") == "healthy") return;
  const std::string state = nvidia.fabric_faults.empty() ? "its health as " + *nvidia.fabric_health
                                                         : join(nvidia.fabric_faults, ", ");
  const bool is_critical = is_cut_from_fabric(&gpu) && !has_just_booted(inventory.node);
  const Effect effect = all_are_cut ? Effect::degrades : Effect::withholds;
  findings.add(is_critical ? kFabricUnhealthy.as(Severity::critical, effect) : kFabricUnhealthy,
               &gpu, "the NVLink fabric reports " + state);
}

OptionalText clique_of(const Device& gpu) {
  if (!gpu.nvidia || !gpu.nvidia->fabric_clique_id || has_mig_enabled(gpu)) return std::nullopt;
  return gpu.nvidia->fabric_clique.value_or(std::to_string(*gpu.nvidia->fabric_clique_id));
}

void check_fabric(const Inventory& inventory, Findings& findings) {
  auto gpus = working_gpus(inventory);
  // MIG instances use no NVLink, and so need no fabric.
  std::erase_if(gpus, [](const Device* gpu) { return has_mig_enabled(*gpu); });
  const bool any_has_joined = std::ranges::any_of(
      gpus, [](const Device* gpu) { return gpu->nvidia->fabric_state == "completed"; });
  const bool all_are_cut = std::ranges::all_of(gpus, is_cut_from_fabric);
  for (const Device* gpu : gpus) {
    check_joined(inventory, *gpu, any_has_joined, findings);
    check_fabric_health(inventory, *gpu, all_are_cut, findings);
    check_alike(*gpu, siblings_of(inventory, *gpu), kCliqueDiffers, "NVLink clique", clique_of,
                findings);
  }
}

constexpr FindingKind kNvLinkDown{"nvlink_down", Severity::warning, Effect::degrades,
                                  "Check nvidia-smi nvlink -s, then reset the GPUs. If it returns, "
                                  "reseat the bridge or board. Run `gpuinv pause` before a reset.",
                                  Basis::inferred};

// The GPUs of one model that should be linked alike. MIG mode may take a GPU's links down.
using LinkedGpus = std::vector<const Device*>;

int active_links(const Device* gpu) { return gpu->nvidia->nvlinks_up.value_or(0); }
int inactive_links(const Device* gpu) { return gpu->nvidia->nvlinks_down.value_or(0); }
int most_active_links(const LinkedGpus& gpus) {
  return active_links(std::ranges::max(gpus, {}, active_links));
}

std::string how_many_are_down(const Device* gpu, const LinkedGpus& gpus) {
  const int down = inactive_links(gpu);
  if (down == 0) {
    return fmt::format("it shows {} NVLinks, but a GPU of the same model has {}", active_links(gpu),
                       most_active_links(gpus));
  }
  return fmt::format("{} of its {} NVLinks {} down", down, std::int64_t{active_links(gpu)} + down,
                     down == 1 ? "is" : "are");
}

bool are_switched(const Inventory& inventory, const LinkedGpus& gpus) {
  const bool has_switch =
      find_by(inventory.other_pci_devices, &OtherPciDevice::role, "nvswitch") != nullptr;
  return std::ranges::any_of(gpus, [&](const Device* gpu) {
    return has_switch || gpu->nvidia->fabric_state ||
           find_by(gpu->links, &Link::through_switch, true) != nullptr;
  });
}

// Fabric Manager brings the links up. If it is late, that is a finding of its own.
bool awaits_fabric_manager(const Inventory& inventory, const Device* gpu) {
  const Probe* probe = find_probe(inventory, kCudaProbe);
  return has_just_booted(inventory.node) ||
         gpu->nvidia->fabric_state.value_or("completed") != "completed" ||
         (probe != nullptr && probe->error_code == cuda::kSystemNotReady);
}

// A switch has a port for each link, so all should be up.
void check_switched(const Inventory& inventory, const Device* gpu, const LinkedGpus& gpus,
                    Findings& findings) {
  const bool lacks_links = active_links(gpu) < most_active_links(gpus);
  if (inactive_links(gpu) == 0 && !lacks_links) return;
  if (active_links(gpu) > 0) {
    const bool is_made_so =  // These are sold with eight of the chip's links.
        (is_model(*gpu, "A800") || is_model(*gpu, "H800")) && active_links(gpu) >= 8;
    if (lacks_links || !is_made_so) findings.add(kNvLinkDown, gpu, how_many_are_down(gpu, gpus));
    return;
  }
  // A guest with one GPU is given no links.
  if (!lacks_links && (gpus.size() == 1 || awaits_fabric_manager(inventory, gpu))) return;
  const Effect effect = lacks_links ? Effect::withholds : Effect::degrades;
  findings.add(kNvLinkDown.as(Severity::critical, effect), gpu, how_many_are_down(gpu, gpus));
}

// A card without a link may just have no bridge. It was cut off if a link leads to it, or if the
// others form a mesh and have links to spare.
bool is_cut_off(const Device* gpu, const LinkedGpus& gpus) {
  return active_links(gpu) == 0 && std::ranges::any_of(gpus, [&](const Device* other) {
           return find_by(other->links, &Link::peer, gpu->id) != nullptr ||
                  (other->links.size() > 1 && inactive_links(other) > 0);
         });
}

// Bridges need not carry all of a chip's links, so only a like GPU tells how many should be up.
void check_direct(const Inventory& inventory, const Device* gpu, const LinkedGpus& gpus,
                  Findings& findings) {
  const auto is_away = [&](const Device& other) {
    const bool is_like = other.pci && other.pci->device_id == gpu->pci->device_id;
    return is_like && (!contains(gpus, &other) || is_cut_off(&other, gpus));
  };
  const bool has_too_few = active_links(gpu) > 0 && active_links(gpu) < most_active_links(gpus) &&
                           std::ranges::none_of(inventory.devices, is_away);
  if (has_too_few || is_cut_off(gpu, gpus))
    findings.add(kNvLinkDown, gpu, how_many_are_down(gpu, gpus));
}

void check_nvlinks(const Inventory& inventory, Findings& findings) {
  LinkedGpus whole = working_gpus(inventory);
  std::erase_if(whole, [](const Device* gpu) { return !gpu->pci || has_mig_enabled(*gpu); });
  for (const Device* gpu : whole) {
    LinkedGpus gpus = siblings_of(inventory, *gpu);
    std::erase_if(gpus, [&](const Device* other) { return !contains(whole, other); });
    if (gpus.empty()) continue;
    if (are_switched(inventory, gpus)) {
      check_switched(inventory, gpu, gpus, findings);
    } else {
      check_direct(inventory, gpu, gpus, findings);
    }
  }
}

}  // namespace

const HealthRule kFabricRule{check_fabric, {&kFabricNotJoined, &kFabricUnhealthy, &kCliqueDiffers}};

const HealthRule kNvLinkRule{check_nvlinks, {&kNvLinkDown}};

}  // namespace gpuinv
