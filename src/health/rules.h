#pragma once

#include <fmt/core.h>

#include "health/health.h"
#include "inventory/queries.h"

namespace gpuinv {

class Findings {
 public:
  // The code is one of inventory/finding_kinds.cpp, which has its severity and usual advice.
  // A null device means the node.
  Finding& add(std::string_view code, const Device* device, std::string message);

  std::vector<Finding> list;
};

// Each is in the file of its name, and listed in health.cpp.
void check_presence(const Inventory& inventory, Findings& findings);
void check_drivers(const Inventory& inventory, Findings& findings);
void check_cuda(const Inventory& inventory, Findings& findings);
void check_opencl(const Inventory& inventory, Findings& findings);
void check_memory(const Inventory& inventory, Findings& findings);
void check_modes(const Inventory& inventory, Findings& findings);
void check_links(const Inventory& inventory, Findings& findings);
void check_siblings(const Inventory& inventory, Findings& findings);
void check_expectations(const Inventory& inventory, const Policy& policy, Findings& findings);

// The devices of a vendor whose drivers answer.
std::vector<const Device*> answering_gpus(const Inventory& inventory, std::string_view vendor);

// The answering devices that are the same product as this one, with itself.
std::vector<const Device*> siblings_of(const Inventory& inventory, const Device& device);

// Reports a probe that hung or crashed, on each of these devices or else on the node.
void add_dead_probe(const Probe& probe, const std::vector<const Device*>& devices,
                    Findings& findings);

}  // namespace gpuinv
