#pragma once

// The rules that hold for every vendor, and what they share with those of the sources. Each is in
// the file of its name.

#include <functional>

#include "health/rule.h"

namespace gpuinv {

extern const HealthRule kPresenceRule;
extern const HealthRule kMemoryRule;
extern const HealthRule kExpectationsRule;
extern const HealthRule kProbesRule;
extern const HealthRule kIdleRule;
extern const HealthRule kPcieRule;
extern const HealthRule kHeatRule;
extern const HealthRule kSiblingsRule;
extern const HealthRule kAdaptersRule;
extern const HealthRule kPurposeRule;
extern const HealthRule kServiceRule;

inline HealthRules common_rules() {
  return {&kPresenceRule, &kMemoryRule,  &kExpectationsRule, &kProbesRule,
          &kIdleRule,     &kPcieRule,    &kHeatRule,         &kSiblingsRule,
          &kAdaptersRule, &kPurposeRule, &kServiceRule};
}

inline constexpr std::string_view kResetWhenIdle =
    "Reset the GPU or reboot when no job runs. Run `gpuinv pause` before a reset.";

// Each vendor's source raises it in its own way.
inline constexpr FindingKind kRetirementPending{"page_retirement_pending", Severity::warning,
                                                Effect::degrades, kResetWhenIdle};

// Whether the probe hung or crashed.
bool has_died(const Probe& probe);

// Reports a probe that has died, on each of these devices or else on the node.
void add_dead_probe(const Probe& probe, const std::vector<const Device*>& devices,
                    Findings& findings);

// Whether it is busy, and heat holds its clock far below those of its busy siblings. Nothing if
// the scan cannot tell. The node's memory counts how long that lasts.
std::optional<bool> is_held_by_heat(const Inventory& inventory, const Device& device);

// The commonest other value among `all` and its count, unless `own` is commoner still.
std::optional<std::pair<std::string, int>> commoner_than(const OptionalText& own,
                                                         const std::vector<OptionalText>& all);

// Reports a value that is not the commonest. With a tie nothing tells which is right, so all are.
void check_alike(const Device& device, const std::vector<const Device*>& siblings,
                 const FindingKind& kind, std::string_view label,
                 const std::function<OptionalText(const Device&)>& read, Findings& findings);

}  // namespace gpuinv
