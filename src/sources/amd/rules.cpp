#include "base/find.h"
#include "base/text.h"
#include "health/common_rules.h"
#include "inventory/fabric.h"
#include "sources/amd/source.h"

namespace gpuinv {
namespace {

constexpr FindingKind kRetirementFailed{
    "page_retirement_failed", Severity::critical, Effect::withholds,
    "Reboot, so that the driver can take the page before any job. If it stays, replace the card.",
    Basis::stated};
constexpr FindingKind kBadPageLimit{
    "bad_page_limit", Severity::warning, Effect::degrades,
    "Have the card replaced, and attach what `amd-smi ras --cper` saves to its return.",
    Basis::inferred};
constexpr FindingKind kXgmiLinkDown{
    "xgmi_link_down", Severity::warning, Effect::degrades,
    "Check amd-smi xgmi, then power-cycle the node. If it returns, reseat the module or bridge.",
    Basis::inferred};
constexpr FindingKind kClockHeldLow{
    "clock_held_low", Severity::warning, Effect::degrades,
    "Check its performance level and power cap with amd-smi, then its cooling and the BMC's log."};
constexpr FindingKind kPartitionDiffers{
    "partition_differs", Severity::warning, Effect::degrades,
    "Give all cards of a model one mode with amd-smi set, or ignore this finding if it is meant."};
constexpr FindingKind kFirmwareDiffers{"firmware_differs", Severity::warning, Effect::degrades,
                                       "Update the firmware so that all cards of a model match."};

using AmdGpus = std::vector<const Device*>;

void check_retirement(const Device& gpu, Findings& findings) {
  // Some kernels call every retired page a failure, and a capture of 0.2.0 has their count.
  if (const auto pages = gpu.amd->pages_unretirable; pages > 0 && gpu.amd->pages_retired > 0) {
    findings.add(kRetirementFailed, &gpu,
                 count_of(*pages, "faulty page") + " of its memory could not be retired");
  }
  if (const auto pages = gpu.amd->pages_pending; pages > 0) {
    findings.add(kRetirementPending, &gpu,
                 "its driver has yet to retire " + count_of(*pages, "faulty page"));
  }
}

// By default the driver only logs that a card has reached its limit, and keeps it running.
void check_page_limit(const Device& gpu, Findings& findings) {
  constexpr int kNewerDefault = 128;  // No file tells whether a driver is one of those from 2025.
  const int pages = gpu.amd->pages_retired.value_or(0);
  const auto add = [&](const FindingKind& kind, std::string_view what, int limit) {
    findings.add(kind, &gpu,
                 fmt::format("it has {}, {} {}", count_of(pages, "bad page"), what, limit));
  };
  const auto limit = gpu.amd->bad_page_limit;
  if (limit > 0 && pages >= limit) {
    add(kBadPageLimit.as(Severity::critical, Effect::withholds),
        "which reaches its driver's limit of", *limit);
  } else if (limit > 0 && pages >= 0.9 * *limit) {
    add(kBadPageLimit, "which is near its driver's limit of", *limit);
  } else if (pages >= kNewerDefault) {
    add(kBadPageLimit, "and newer drivers allow", kNewerDefault);
  }
}

// These modules are wired to each other by their baseboard. A PCIe card may just have no bridge.
bool is_on_baseboard(const Device& gpu) {
  constexpr std::string_view kModules[] = {"7408", "740c", "74a0", "74a1", "74a2",
                                           "74a5", "74a9", "75a0", "75a3"};
  return contains(kModules, gpu.pci->device_id);
}

// KFD links each GPU to all others of its hive. A guest may have been given GPUs without links.
bool check_hive(const Device& gpu, const AmdGpus& siblings, bool is_in_guest, Findings& findings) {
  if (!gpu.links.empty() || !gpu.amd->kfd_node || siblings.size() < 2) return false;
  const auto some_have = [&](auto passes) {
    return std::ranges::any_of(siblings, [&](auto* other) { return passes(other->links.size()); });
  };
  // Bridges join two cards or four, so a hive of three has lost one.
  if (is_on_baseboard(gpu) ? some_have([](auto peers) { return peers > 0; })
                           : some_have([](auto peers) { return peers == 2; })) {
    const bool is_critical = is_on_baseboard(gpu) && !is_in_guest;
    findings.add(
        is_critical ? kXgmiLinkDown.as(Severity::critical, Effect::withholds) : kXgmiLinkDown, &gpu,
        "it has left its siblings' XGMI hive");
    return true;
  }
  if (!is_on_baseboard(gpu) || is_in_guest || gpu.amd->hive_id) return false;
  findings.add(kXgmiLinkDown, &gpu, "its baseboard has formed no XGMI hive");
  return true;
}

// A guest's links to the GPUs that it was not given may be down.
void check_link_states(const Device& gpu, const AmdGpus& siblings, bool is_in_guest,
                       Findings& findings) {
  const int up = gpu.amd->xgmi_links_up.value_or(0);
  const int down = gpu.amd->xgmi_links_down.value_or(0);
  const auto has_more = [&](const Device* other) { return other->amd->xgmi_links_up > up; };
  if (down <= 0 || (is_in_guest && std::ranges::none_of(siblings, has_more))) return;
  findings.add(kXgmiLinkDown, &gpu,
               fmt::format("{} of its {} XGMI links {} down", down, std::int64_t{up} + down,
                           down == 1 ? "is" : "are"));
}

// Some tables give no reason for a low clock. The heaviest job leaves a GPU half of its top clock,
// and one that has just ended leaves it asleep, far below its lowest working clock of 500 MHz.
void check_clock(const Device& gpu, const AmdGpus& siblings, Findings& findings) {
  const auto clock_at_work = [](const Device* one) {
    const Readings& now = one->readings;
    return now.utilization_percent >= 90 && now.clock_mhz >= 400 ? *now.clock_mhz : 0;
  };
  const int own = clock_at_work(&gpu);
  const auto reasons = gpu.readings.slowdown.value_or(std::vector<Slowdown>());
  if (own == 0 || contains(reasons, Slowdown::thermal) || contains(reasons, Slowdown::power_brake))
    return;
  if (own <= gpu.max_clock_mhz.value_or(0) / 3 &&
      own <= clock_at_work(std::ranges::max(siblings, {}, clock_at_work)) / 2) {
    findings.add(kClockHeldLow, &gpu,
                 "it is busy at a third of its top clock, unlike its siblings");
  }
}

void check_likeness(const Device& gpu, const AmdGpus& siblings, Findings& findings) {
  check_alike(
      gpu, siblings, kPartitionDiffers, "compute partition mode",
      [](const Device& one) { return one.amd->compute_partition; }, findings);
  check_alike(
      gpu, siblings, kPartitionDiffers, "memory partition mode",
      [](const Device& one) { return one.amd->memory_partition; }, findings);
  for (const auto& entry : gpu.amd->firmware) {
    const auto version_in = [&](const Device& one) {
      const auto found = one.amd->firmware.find(entry.first);
      return found != one.amd->firmware.end() ? OptionalText(found->second) : std::nullopt;
    };
    check_alike(gpu, siblings, kFirmwareDiffers, entry.first + " firmware", version_in, findings);
  }
}

void check_amd_gpus(const Inventory& inventory, Findings& findings) {
  const bool is_in_guest = is_guest(inventory);
  for (const Device& gpu : inventory.devices) {
    if (!gpu.amd) continue;
    check_retirement(gpu, findings);
    check_page_limit(gpu, findings);
    AmdGpus siblings = siblings_of(inventory, gpu);
    std::erase_if(siblings, [](const Device* other) { return !other->amd; });
    if (!contains(siblings, &gpu)) continue;
    if (!check_hive(gpu, siblings, is_in_guest, findings))
      check_link_states(gpu, siblings, is_in_guest, findings);
    check_clock(gpu, siblings, findings);
    check_likeness(gpu, siblings, findings);
  }
}

}  // namespace

const HealthRule kAmdRule{check_amd_gpus,
                          {&kRetirementFailed, &kBadPageLimit, &kXgmiLinkDown, &kClockHeldLow,
                           &kPartitionDiffers, &kFirmwareDiffers}};

}  // namespace gpuinv
