#pragma once

// Sums up the results of the tests for each device, for the whole run, and for the node's memory.

#include "gpu_test/results.h"
#include "sources/node_memory/marks.h"

namespace gpuinv {

TestStatus worst_of(const std::vector<TestResult>& tests);

// Gives each device the status of its worst test, and the whole its status and summary.
void conclude(TestRun& run);

// How messages name it: a partition by its id, a whole device by its PCI address if it has one.
std::string place_of(const DeviceOutcome& device);

// Only a run on all of a device can pass it: on each of its `units`, and with all their memory.
// Gives what this run lacks of that.
OptionalText why_not_tested(const TestRun& run, const std::string& device, std::size_t units);

// Sets the speeds and their conditions. A partition's speeds are not its device's, so it has none.
void keep_speeds(const DeviceOutcome& part, LastTest& kept);

// One for each whole device that has failed or passed. `burn_in` is the length that was asked for.
std::vector<TestOutcome> outcomes_of(const TestRun& run, Duration burn_in,
                                     const Inventory& inventory);

}  // namespace gpuinv
