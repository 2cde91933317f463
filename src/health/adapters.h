#pragma once

#include "health/rule.h"
#include "inventory/fabric.h"

namespace gpuinv {

// It takes no GPU from jobs. One of a kind is enough for an adapter, so a second is dropped.
Finding& add_on_adapter(Findings& findings, const FindingKind& kind, const Adapter& adapter,
                        std::string_view what);

// By place, name and rate, so that a swapped card or new firmware passes.
void check_expected_adapters(const Inventory& inventory, const Inventory& expected,
                             Findings& findings);

// Links come up one by one after a boot, and bounce while they are configured.
inline constexpr std::chrono::minutes kLinksSettle{3};

}  // namespace gpuinv
