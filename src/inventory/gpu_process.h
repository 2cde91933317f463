#pragma once

#include <optional>

#include "base/enum_names.h"
#include "inventory/device.h"

namespace gpuinv {

enum class Scheduler { slurm, htcondor, kubernetes, unrecognised };
constexpr auto names_of(Scheduler) {
  return enum_names("slurm", "htcondor", "kubernetes", "unrecognised");
}

// A process that is on a GPU, or was at a fault. fault_fields.h says what each field means.
struct GpuProcess {
  int pid = 0;
  OptionalText name;
  OptionalText user;
  OptionalText job;
  std::optional<Scheduler> scheduler;
};

// Its share of a GPU, now. This is no part of the inventory's document: it stays on the node.
struct GpuUse {
  GpuProcess process;
  std::optional<Bytes> memory_bytes;
  OptionalText partition;
  bool is_service = false;  // It outlives jobs, as a display server does.
};

}  // namespace gpuinv
