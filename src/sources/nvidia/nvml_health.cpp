// The queries about a GPU's health: its memory, its heat and its NVLinks.

#include <thread>

#include "base/find.h"
#include "base/ids.h"
#include "sources/nvidia/nvml_device.h"
#include "sources/nvidia/recovery_action.h"

namespace gpuinv {
namespace {

std::optional<RecoveryAction> ask_recovery_action(NvmlDevice& gpu) {
  using enum RecoveryAction;
  if (const auto action = gpu.field(nvml::kRecoveryAction)) {
    return recovery_action_numbered(*action);
  }
  const auto is_required = gpu.field(nvml::kResetRequired);
  if (!is_required) return std::nullopt;
  if (*is_required != 0) return reset;
  return gpu.field(nvml::kDrainAndReset) > 0U ? drain_and_reset : none;
}

std::optional<std::vector<Slowdown>> ask_slowdown(NvmlDevice& gpu) {
  auto mask = gpu.get<unsigned long long>(nvml::kClockEvents);
  if (gpu.last_code() == Library::kNoSuchFunction)
    mask = gpu.get<unsigned long long>(nvml::kThrottleReasons);
  if (!mask) return std::nullopt;
  std::vector<Slowdown> reasons;
  for (int bit = 0; bit < static_cast<int>(Slowdown::unrecognised); ++bit) {
    if ((*mask >> bit & 1) != 0) reasons.push_back(static_cast<Slowdown>(bit));
  }
  return reasons;
}

// A healthy GPU shows a hardware slowdown for the moment in which it changes its clocks.
std::optional<std::vector<Slowdown>> read_slowdown(NvmlDevice& gpu) {
  auto reasons = ask_slowdown(gpu);
  if (!reasons || !contains(*reasons, Slowdown::hardware)) return reasons;
  std::this_thread::sleep_for(Duration(25));
  return ask_slowdown(gpu);
}

void read_heat(NvmlDevice& gpu, Device& device) {
  Readings& readings = device.readings;
  readings.temperature_celsius = gpu.number(nvml::kTemperature, nvml::kDieTemperature);
  readings.memory_temperature_celsius = positive<int>(gpu.field(nvml::kMemoryTemperature));
  const auto hottest = std::max(readings.temperature_celsius, readings.memory_temperature_celsius);
  if (hottest > kBelowEveryLimit) read_heat_limits(gpu, device);
}

OptionalText read_licence(NvmlDevice& gpu) {
  const auto answer = gpu.get<nvml::LicensedFeatures>(nvml::kLicences);
  if (!answer || answer->is_supported == 0 || answer->count == 0) return std::nullopt;
  const bool has_one = std::ranges::any_of(
      answer->features, [](const nvml::LicensedFeature& one) { return one.is_licensed != 0; });
  return has_one ? "licensed" : "unlicensed";
}

std::optional<std::int64_t> ecc_errors(NvmlDevice& gpu, unsigned kind, unsigned counter) {
  return not_negative<std::int64_t>(gpu.get<unsigned long long>(nvml::kEccErrors, kind, counter));
}

// From Ampere on, unless MIG hides them.
void read_remapped_rows(NvmlDevice& gpu, MemoryRepair& repair) {
  unsigned corrected = 0;
  unsigned uncorrected = 0;
  unsigned pending = 0;
  unsigned failed = 0;
  if (!gpu.ask(nvml::kRemappedRows, &corrected, &uncorrected, &pending, &failed)) return;
  repair.rows_remapped_for_corrected = not_negative<int>(corrected);
  repair.rows_remapped_for_uncorrected = not_negative<int>(uncorrected);
  repair.row_remap_pending = pending != 0;
  repair.row_remap_failed = failed != 0;
  if (const auto spare = gpu.get<nvml::SpareRows>(nvml::kSpareRows))
    repair.banks_without_spare_row = not_negative<int>(spare->banks_with_none);
}

void read_retired_pages(NvmlDevice& gpu, MemoryRepair& repair) {
  repair.page_retirement_pending = gpu.flag(nvml::kRetirementPending);
  if (!repair.page_retirement_pending) return;
  repair.pages_retired_for_corrected =
      not_negative<int>(gpu.field(nvml::kPagesRetiredForCorrected));
  repair.pages_retired_for_uncorrected =
      not_negative<int>(gpu.field(nvml::kPagesRetiredForUncorrected));
}

void read_memory_health(NvmlDevice& gpu, Device& device) {
  device.readings.uncorrected_errors = ecc_errors(gpu, nvml::kUncorrected, nvml::kVolatile);
  MemoryRepair& repair = device.nvidia->memory_repair;
  read_remapped_rows(gpu, repair);
  repair.unrepairable = gpu.flag(nvml::kUnrepairable);
  if (const auto sram = gpu.get<nvml::SramStatus>(nvml::kSramStatus))
    repair.sram_threshold_exceeded = sram->threshold_exceeded != 0;
  read_retired_pages(gpu, repair);
  if (const auto status = gpu.get<nvml::RepairStatus>(nvml::kRepairStatus)) {
    repair.channel_repair_pending = status->channel_pending != 0;
    repair.tpc_repair_pending = status->tpc_pending != 0;
  }
}

FabricAnswer answer_in(const auto& fabric, unsigned mask = 0, unsigned summary = 0) {
  // In each field of the health mask, 0 means "not supported".
  const auto is_bad = [&](int shift, unsigned bits, unsigned good) {
    const unsigned value = mask >> shift & bits;
    return value != 0 && value != good;
  };
  return {.state = name_at(nvml::kFabricStates, fabric.state),
          .has_failed = fabric.status != 0,
          .clique_id = fabric.clique_id,
          .cluster_uuid = format_uuid(fabric.cluster_uuid),
          .summary = name_at(nvml::kFabricHealths, summary),
          .faults = {is_bad(0, 3, 2), is_bad(2, 3, 2), is_bad(4, 3, 2), is_bad(6, 3, 2),
                     is_bad(8, 15, 1), is_bad(12, 3, 1)}};
}

}  // namespace

void read_heat_limits(NvmlDevice& gpu, Device& device) {
  // Reading the limits takes 5 ms, so it is done once.
  if (device.heat_limits.shutdown_celsius) return;
  const auto limit = [&](unsigned which) {
    return as_heat_limit(gpu.number(nvml::kHeatLimit, which));
  };
  device.heat_limits = {limit(nvml::kMostOperatingHeat), limit(nvml::kSlowdownHeat),
                        limit(nvml::kShutdownHeat), limit(nvml::kMostMemoryHeat)};
}

void read_health(NvmlDevice& gpu, Device& device) {
  Nvidia& nvidia = *device.nvidia;
  read_memory_health(gpu, device);
  nvidia.recovery_action = ask_recovery_action(gpu);
  device.readings.slowdown = read_slowdown(gpu);
  read_heat(gpu, device);
  if (device.virtualization == "vgpu") nvidia.vgpu_licence = read_licence(gpu);
}

std::optional<int> error_of_live_queries(NvmlDevice& gpu) {
  std::vector<int> errors;
  const auto answers = [&](const auto& answer) {
    constexpr int kHarmless[] = {0, nvml::kNotSupported, nvml::kNoPermission,
                                 Library::kNoSuchFunction};
    if (!contains(kHarmless, gpu.last_code())) errors.push_back(gpu.last_code());
    return answer.has_value();
  };
  if (answers(gpu.get(nvml::kTemperature, nvml::kDieTemperature)) ||
      answers(gpu.get(nvml::kPowerUsage)) || answers(gpu.mode(nvml::kEccMode).enabled) ||
      errors.size() < 2) {
    return std::nullopt;
  }
  return errors.front();
}

void read_fabric(NvmlDevice& gpu, Nvidia& nvidia) {
  if (const auto fabric = gpu.get<nvml::FabricInfoV3>(nvml::kFabricInfoV3)) {
    take_fabric(answer_in(*fabric, fabric->health_mask, fabric->health_summary), nvidia);
  } else if (const auto before_580 = gpu.get<nvml::FabricInfoV2>(nvml::kFabricInfoV2)) {
    take_fabric(answer_in(*before_580, before_580->health_mask), nvidia);
  } else if (const auto before_550 = gpu.get<nvml::FabricInfo>(nvml::kFabricInfo)) {
    take_fabric(answer_in(*before_550), nvidia);
  }
}

void read_nvlinks(NvmlDevice& gpu, NvmlGpu& report) {
  constexpr unsigned kMostLinks = 64;
  Nvidia& nvidia = *report.device.nvidia;
  for (unsigned link = 0; link < kMostLinks; ++link) {
    const auto active = gpu.get(nvml::kNvLinkState, link);
    if (!active && gpu.last_code() != nvml::kNotSupported) break;  // Past the last link.
    if (!active) continue;
    nvidia.nvlinks_up = nvidia.nvlinks_up.value_or(0) + (*active != 0 ? 1 : 0);
    nvidia.nvlinks_down = nvidia.nvlinks_down.value_or(0) + (*active != 0 ? 0 : 1);
    if (*active == 0) continue;
    report.active_nvlinks.push_back(link);
    if (gpu.get(nvml::kNvLinkRemoteType, link) == nvml::kRemoteSwitch) {
      ++report.nvlinks_to_switches;
    } else if (const auto far = gpu.get<nvml::PciInfo>(nvml::kNvLinkRemote, link);
               far && address_in(*far)) {
      report.nvlink_peers.push_back(*address_in(*far));
    }
  }
}

void read_error_counts(NvmlDevice& gpu, NvmlGpu& report) {
  Readings& readings = report.device.readings;
  readings.corrected_errors = ecc_errors(gpu, nvml::kCorrected, nvml::kVolatile);
  readings.lifetime_corrected_errors = ecc_errors(gpu, nvml::kCorrected, nvml::kAggregate);
  readings.lifetime_uncorrected_errors = ecc_errors(gpu, nvml::kUncorrected, nvml::kAggregate);
  readings.pcie_replays = not_negative<std::int64_t>(gpu.field(nvml::kPcieReplays));
  if (report.active_nvlinks.empty()) return;
  const auto sum_over_links = [&](std::initializer_list<unsigned> ids) {
    std::vector<nvml::FieldValue> fields;
    for (const unsigned link : report.active_nvlinks) {
      for (const unsigned id : ids) fields.push_back({.id = id, .scope = link});
    }
    return not_negative<std::int64_t>(gpu.sum_of(std::move(fields)));
  };
  readings.link_errors = sum_over_links({nvml::kLinkReplays, nvml::kLinkRecoveries});
  if (!readings.link_errors) readings.link_errors = sum_over_links({nvml::kLink5Recoveries});
}

}  // namespace gpuinv
