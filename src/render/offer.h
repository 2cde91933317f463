#pragma once

// What the scheduler formats agree on: which devices jobs can have, and what those are called.

#include "inventory/inventory.h"

namespace gpuinv {

// Why schedulers pass over a GPU whatever its state, if they do: it is the processor's own beside
// real cards, or it was set aside.
OptionalText why_passed_over(const Inventory& inventory, const Device& gpu);

// Why a device that is not usable is not, in the words of its first finding.
std::string why_not_usable(const Inventory& inventory, const Device& device);

// The partitions that jobs get in the device's place: MIG instances, or an MI300's parts.
std::vector<const Partition*> offered_partitions(const Device& device);

// Whether a GPU that jobs could get may owe its name, or its state, to OpenCL. An inventory that
// was made without OpenCL can already tell.
bool depends_on_opencl(const Inventory& inventory);

// The device's name, else its PCI ids.
std::string model_of(const Device& device);

}  // namespace gpuinv
