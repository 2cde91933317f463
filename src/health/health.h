#pragma once

#include "inventory/inventory.h"

namespace gpuinv {

// What the site expects of the node, and what it accepts.
struct Policy {
  std::optional<int> expect_gpus;
  std::optional<Inventory> expected;
  std::vector<std::string> ignore;
};

// Gives a merged inventory its findings, and each device its state.
void assess(Inventory& inventory, const Policy& policy);

// The findings of an inventory that was assessed before, under this policy.
std::vector<Finding> findings_under(const Inventory& inventory, const Policy& policy);

}  // namespace gpuinv
