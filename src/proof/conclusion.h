#pragma once

#include "base/json.h"
#include "proof/results.h"

namespace gpuinv {

TestStatus worst_of(const std::vector<TestResult>& tests);

// Gives each device the status of its worst test, and the whole its status and summary.
void conclude(Proof& proof);

int exit_status_of(const Proof& proof);

// How messages name it: a partition by its id, a whole device by its PCI address if it has one.
std::string place_of(const DeviceProof& proof);

Json encode_proof(const Proof& proof);

}  // namespace gpuinv
