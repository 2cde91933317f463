#pragma once

// NVIDIA's two sources, NVML and CUDA, and their health rules.

#include "scan/source.h"
#include "sources/nvidia/reports.h"
#include "sources/tester.h"

namespace gpuinv {

inline const ProbeName kCudaByUuidProbe{"cuda:by-uuid"};

void probe_nvml(Progress<NvmlReport>& progress, const ProbeContext& asked);
void merge_nvml(const Capture& capture, Draft& draft);
void probe_cuda(Progress<CudaReport>& progress, const ProbeContext& context);
void merge_cuda(const Capture& capture, Draft& draft);

// These are in rules/.
extern const HealthRule kRecoveryRule;
extern const HealthRule kFabricRule;
extern const HealthRule kNvLinkRule;
extern const HealthRule kModesRule;
extern const HealthRule kCudaRule;

// The GPUs that answer and wait for no reset. What is wrong with the others follows from that.
std::vector<const Device*> working_gpus(const Inventory& inventory);

Source nvml_source();
Source cuda_source();

// Tests NVIDIA GPUs without a toolkit: the driver compiles the PTX that is built into this program.
extern const BackEnd kCudaBackEnd;

}  // namespace gpuinv
