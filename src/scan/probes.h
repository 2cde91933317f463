#pragma once

// The probes. Each runs in a child of its own, fills in its report, and may throw ProbeStop.

#include "scan/progress.h"

namespace gpuinv {

void probe_host(Progress<HostReport>& progress, const Path& sysroot);

// Publishes what cannot block or wake a device first, so that the other probes can start on that.
void probe_pci(Progress<PciReport>& progress, const Path& sysroot, bool wake);

void probe_kfd(Progress<KfdReport>& progress, const Path& sysroot);
void probe_nvml(Progress<NvmlReport>& progress, const Path& sysroot, bool with_sensors);
void probe_cuda(Progress<CudaReport>& progress);

// Through the ICD loader, or of one ICD's library directly.
void probe_opencl(Progress<OpenClReport>& progress);
void probe_icd(Progress<OpenClReport>& progress, const std::string& library);

}  // namespace gpuinv
