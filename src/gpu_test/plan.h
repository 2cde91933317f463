#pragma once

// Which devices are tested, by which back end, and why the others are not.

#include "gpu_test/results.h"
#include "health/offer.h"
#include "sources/tester.h"

namespace gpuinv {

struct Target {
  Unit unit;
  const BackEnd* back_end = nullptr;  // Null if it is not to be tested; `outcome` says why.
  std::string address;
  DeviceOutcome outcome;
  Trial trial;
  std::vector<Slowdown> first_slowdowns;  // Before any burn-in, less a harmless power cap.

  const Device& device() const { return *unit.device; }
  // Whether others use the device too, which changes its speeds.
  bool is_shared() const;
};

struct Wishes {
  std::vector<std::string> devices;  // As the user named them. Without any, all that are visible.
  bool of_any_type = false;
  bool even_if_busy = false;
  Duration burn_in{};
};

// The targets point into the inventory. Throws Error for a word that names no device.
std::vector<Target> plan_test(const Inventory& inventory, const Wishes& wishes);

// Whether a back end may yet be found for a GPU, or a GPU found at all, by asking the compute APIs.
bool plan_needs_compute_apis(const Inventory& inventory);

}  // namespace gpuinv
