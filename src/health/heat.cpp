#include "base/find.h"
#include "health/common_rules.h"

namespace gpuinv {
namespace {

constexpr std::string_view kCheckCooling =
    "Check the fans, the inlet's temperature and its heat sink, and compare it with its siblings.";
constexpr FindingKind kPowerBrake{
    "power_brake", Severity::warning, Effect::degrades,
    "Check the power supplies, their feeds and the BMC's log. Some chassis need a power cycle."};
constexpr FindingKind kThermalSlowdown{"thermal_slowdown", Severity::warning, Effect::degrades,
                                       kCheckCooling};
constexpr FindingKind kHardwareSlowdown{"hardware_slowdown", Severity::warning, Effect::degrades,
                                        "Check its power cables, its cooling and the BMC's log."};
constexpr FindingKind kTooHot{"too_hot", Severity::warning, Effect::degrades, kCheckCooling};

constexpr int kBusyPercent = 50;
constexpr double kLeastOfSiblingsClock = 0.75;
constexpr int kMostMinutesHeldByHeat = 5;

// Slowdowns that the driver chooses, such as for the power cap, are normal and raise no finding.
void check_slowdown(const Device& device, Findings& findings) {
  const auto has = [&](Slowdown reason) {
    return device.readings.slowdown && contains(*device.readings.slowdown, reason);
  };
  if (has(Slowdown::power_brake))
    findings.add(kPowerBrake, &device, "the chassis holds its clocks down with the power brake");
  if (has(Slowdown::thermal))
    findings.add(kThermalSlowdown, &device, "it is so hot that its hardware has cut its clocks");
  if (!has(Slowdown::thermal) && device.readings.held_by_heat_minutes >= kMostMinutesHeldByHeat)
    findings.add(kThermalSlowdown, &device, "heat keeps its clock far below its busy siblings'");
  if (has(Slowdown::hardware) && !has(Slowdown::power_brake) && !has(Slowdown::thermal))
    findings.add(kHardwareSlowdown, &device, "its hardware has cut its clocks by half or more");
}

std::optional<int> die_limit_of(const Device& device) {
  const HeatLimits& limits = device.heat_limits;
  return limits.operating_celsius ? limits.operating_celsius : limits.slowdown_celsius;
}

// Some drivers give no reasons, or only say that an admin has set the clocks. A low clock alone is
// no evidence, since a heavier job has that too.
std::optional<bool> is_slowed_by_heat(const Device& device) {
  constexpr int kNearLimitCelsius = 5;
  const auto& reasons = device.readings.slowdown;
  if (reasons && *reasons != std::vector{Slowdown::clock_setting})
    return contains(*reasons, Slowdown::thermal_software) || contains(*reasons, Slowdown::thermal);
  const auto limit = die_limit_of(device);
  if (!limit || !device.readings.temperature_celsius) return std::nullopt;
  return *device.readings.temperature_celsius >= *limit - kNearLimitCelsius;
}

// The message has no reading in it, so that it stays the same while the fault does.
void check_temperatures(const Device& device, Findings& findings) {
  const auto check = [&](const char* part, std::optional<int> celsius, std::optional<int> limit) {
    if (limit && celsius > limit)
      findings.add(kTooHot, &device, fmt::format("{} is above its limit of {} C", part, *limit));
  };
  check("its die", device.readings.temperature_celsius, die_limit_of(device));
  check("its memory", device.readings.memory_temperature_celsius,
        device.heat_limits.memory_celsius);
}

void check_heat(const Inventory& inventory, Findings& findings) {
  for (const Device& device : inventory.devices) {
    check_slowdown(device, findings);
    check_temperatures(device, findings);
  }
}

}  // namespace

std::optional<bool> is_held_by_heat(const Inventory& inventory, const Device& device) {
  if (device.presence != Presence::answering) return false;
  const Readings& own = device.readings;
  const std::optional<bool> is_hot = is_slowed_by_heat(device);
  if (is_hot != true) return is_hot;
  if (!own.utilization_percent || !own.clock_mhz) return std::nullopt;
  std::vector<int> clocks;
  for (const Device* other : siblings_of(inventory, device)) {
    const Readings& its = other->readings;
    if (other != &device && its.utilization_percent >= kBusyPercent && its.clock_mhz)
      clocks.push_back(*its.clock_mhz);
  }
  std::ranges::sort(clocks);
  return own.utilization_percent >= kBusyPercent && !clocks.empty() &&
         own.clock_mhz < kLeastOfSiblingsClock * clocks[clocks.size() / 2];
}

const HealthRule kHeatRule{check_heat,
                           {&kPowerBrake, &kThermalSlowdown, &kHardwareSlowdown, &kTooHot}};

}  // namespace gpuinv
