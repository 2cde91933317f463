#pragma once

// Questions about an inventory that more than one command or format asks.

#include "inventory/inventory.h"

namespace gpuinv {

const Device* find_device(const Inventory& inventory, std::string_view id);
const Probe* find_probe(const Inventory& inventory, std::string_view name);
bool probe_is_ok(const Inventory& inventory, std::string_view name);

// Failed, crashed or timed out.
bool has_broken(const Probe& probe);

// What schedulers are offered: ok or degraded.
bool is_usable(const Device& device);

// Unavailable on purpose: given to another driver, or in MIG mode without an instance.
bool is_set_aside(const Device& device);

// Unavailable, and not on purpose.
bool has_failed(const Device& device);

bool is_bound_to(const Device& device, std::string_view driver);

// One that holds the device for a guest, or drives only its display.
bool is_not_a_compute_driver(std::string_view driver);

bool has_mig_enabled(const Device& device);

// Whether jobs get its MIG instances or compute partitions rather than all of it.
bool is_partitioned(const Device& device);

// From CUDA, else from NVML.
OptionalText compute_capability(const Device& device);

// How messages name a device: by its PCI address, else by its id.
std::string place_of(const Device& device);

// Why the scan is blind, if it is: the bus could not be read, or GPUs are bound to nvidia or amdgpu
// and NVML or KFD did not answer.
OptionalText why_blind(const Inventory& inventory);

// "nvml: timeout (in nvmlInit_v2)".
std::string describe(const Probe& probe);

}  // namespace gpuinv
