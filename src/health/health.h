#pragma once

// Runs the health rules over an inventory, and applies the site's policy to their findings.

#include "health/policy.h"
#include "health/rule.h"

namespace gpuinv {

// Gives a merged inventory its findings, and each device its state.
void assess(Inventory& inventory, const HealthRules& rules, const Policy& policy);

// Lays a policy over an inventory that was assessed before, by any release.
void reassess(Inventory& inventory, const HealthRules& rules, const Policy& policy);

// Adds what a second policy finds. The findings that the inventory has stay as they are.
void add_findings_under(Inventory& inventory, const HealthRules& rules, const Policy& policy);

// Moves what the policy's `ignore` accepts to the ignored findings.
void set_aside_ignored(Inventory& inventory, const Policy& policy);

std::vector<const FindingKind*> kinds_of(const HealthRules& rules);

}  // namespace gpuinv
