#pragma once

// Questions about an inventory that more than one command or format asks.

#include "inventory/inventory.h"

namespace gpuinv {

const Device* find_device(const Inventory& inventory, std::string_view id);
const Device* device_at(const Inventory& inventory, const PciAddress& address);

// False for an id that is only a PCI address, as that of a card which does not answer.
inline bool names_a_card(std::string_view id) { return !id.starts_with("pci-"); }

// Null where the fault's card is not among the devices, and for an NVSwitch.
const Device* device_struck_by(const Fault& fault, const Inventory& inventory);

const Probe* find_probe(const Inventory& inventory, const ProbeName& name);
bool probe_is_ok(const Inventory& inventory, const ProbeName& name);

// Whether the probe was run and gave no complete answer.
bool has_broken(const Probe& probe);

// How the probe broke, if it did.
OptionalText why_broken(const Inventory& inventory, const ProbeName& name);

// Ok or degraded. health/offer.h says what a job can get.
bool is_usable(const Device& device);

// Unavailable on purpose, as when it is given to another driver.
bool is_set_aside(const Device& device);

// Unavailable, and not on purpose.
bool has_failed(const Device& device);

bool is_bound_to(const Device& device, std::string_view driver);

// Whether the driver only holds the device for a guest, or drives only its display.
bool is_not_a_compute_driver(std::string_view driver);

// Its kernel driver was told to leave it alone.
bool is_excluded_by_driver(const Device& device);

// Asleep, but listed by its runtime, so that a job can open it.
bool wakes_for_jobs(const Device& device);

// Of the PCI class that can drive a screen.
bool is_display_class(const Device& device);

// Whether it is an integrated GPU on a node that has discrete cards for its jobs.
bool is_integrated_beside_cards(const Inventory& inventory, const Device& device);

// Some Radeons give up lanes, along with speed, while they are idle.
bool may_have_narrowed_to_rest(const Device& device);

// Soon after a boot, the node's services may still be starting.
bool has_just_booted(const Node& node, Duration within = std::chrono::minutes(5));

// What the kernel counts as the host's memory, but is the GPUs', as on Grace and POWER9.
Bytes gpu_memory_in_numa_nodes(const Inventory& inventory);

// "on" or "off".
OptionalText ecc_mode_of(const Device& device);

bool has_mig_enabled(const Device& device);

// Whether jobs get its MIG instances or compute partitions rather than all of it.
bool is_partitioned(const Device& device);

// Its place in the order of its vendor's driver, which need not be that of the bus.
std::optional<int> driver_position(const Device& device);

// FP32 cores, where a source counts them.
std::optional<int> cores_of(const Device& device);

// Whether its name comes from its driver, and so is the same with and without OpenCL.
bool is_named_by_driver(const Device& device);

// Its active NVLinks.
std::optional<int> nvlinks_up(const Device& device);

// Its active NVLinks, or else the number of GPUs that it is linked to.
std::optional<int> links_up(const Device& device);

// The same, to hold against what the site expects. Nothing where the scan cannot tell.
std::optional<int> links_to_judge(const Inventory& inventory, const Device& device);

// What was taken out of its memory for good, for any cause.
std::optional<std::int64_t> remapped_rows(const Device& device);
std::optional<std::int64_t> retired_pages(const Device& device);

// The devices of a vendor whose drivers answer.
std::vector<const Device*> answering_gpus(const Inventory& inventory, std::string_view vendor);

// The answering devices that are the same product as this one, itself included.
std::vector<const Device*> siblings_of(const Inventory& inventory, const Device& device);

// Whether it is one of several GPUs on a card, as on a K80.
bool shares_its_board(const Inventory& inventory, const Device& device);

// Its name, else its PCI ids.
std::string model_of(const Device& device);

// From CUDA, else from NVML.
OptionalText compute_capability(const Device& device);

// How messages name a device: by its PCI address, else by its id.
std::string place_of(const Device& device);

// Whether it was made from a tool's saved output rather than by a scan.
bool is_dump(const Inventory& inventory);

// For another inventory's device. A dump has only the GPUs that the driver of its tool has taken.
bool is_left_out_of_dump(const Inventory& inventory, const Device& wanted);

// Whether a dump does not show where this GPU's links lead, or whether it has any.
bool are_links_unseen(const Inventory& inventory, const Device& device);

// Why the node's MIG instances cannot be described to a scheduler.
OptionalText why_instances_are_unnamed(const Inventory& inventory);

// Why the node may have GPUs that are not listed: the bus could not be read, or a dump has only
// some.
OptionalText why_list_is_partial(const Inventory& inventory);

// Why the scan is blind, if it is: that, or GPUs are bound to a driver whose
// managing source did not answer.
OptionalText why_blind(const Inventory& inventory);

// "nvml: timeout (in nvmlInit_v2)".
std::string describe(const Probe& probe);

// "rack 1820425190259, slot 14, tray 4, module 2", with the parts that are known.
std::string describe(const Location& location);

// The NVLink clique that most of the node's GPUs are in, or else the last one that it remembers.
// A rack can hold several cliques.
OptionalText clique_of(const Inventory& inventory);

}  // namespace gpuinv
