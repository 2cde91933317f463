#pragma once

#include "scan/source.h"
#include "sources/nvidia/reports.h"

namespace gpuinv {

inline const ProbeName kCudaByUuidProbe{"cuda:by-uuid"};

void probe_nvml(Progress<NvmlReport>& progress, const ProbeContext& context);
void merge_nvml(const Capture& capture, Draft& draft);
void probe_cuda(Progress<CudaReport>& progress, const ProbeContext& context);
void merge_cuda(const Capture& capture, Draft& draft);

// Each is in the file of its name under rules/.
extern const HealthRule kNvidiaDriverRule;
extern const HealthRule kMemoryRepairRule;
extern const HealthRule kNvLinkRule;
extern const HealthRule kModesRule;
extern const HealthRule kCudaRule;

Source nvml_source();
Source cuda_source();

}  // namespace gpuinv
