#include "inventory/gpu_process.h"

namespace gpuinv {

std::optional<std::string> job_of(const GpuProcess& process) {
  if (!process.job) return std::nullopt;
  if (process.scheduler == Scheduler::slurm) return "Slurm job " + *process.job;
  if (process.scheduler == Scheduler::htcondor) return "HTCondor " + *process.job;
  return process.scheduler == Scheduler::kubernetes ? "pod " + *process.job : *process.job;
}

}  // namespace gpuinv
