#pragma once

// The steps of a merge, in their order. Each joins its source by PCI address or UUID, never by
// index.

#include <algorithm>
#include <deque>

#include "scan/reports.h"

namespace gpuinv {

// A device, and which sources have shown it.
struct Record {
  Device device;
  const PciFunction* bus = nullptr;
  const NvmlGpu* nvml = nullptr;
  std::vector<const KfdNode*> kfd;
  bool in_cuda = false;
};

using Records = std::deque<Record>;  // Adding one moves no other.

void add_pci(const PciReport& report, Records& records, Inventory& inventory);
void add_nvml(const NvmlReport& report, Records& records);
void add_kfd(const KfdReport& report, Records& records);
void add_cuda(const CudaReport& report, bool has_default_order, Records& records);
void add_opencl(const std::vector<Answer<OpenClReport>>& answers, Records& records,
                Inventory& inventory);
void derive_nvidia_facts(Device& device);
void judge_presence(const Capture& capture, Record& record);
void assign_ids(Records& records);
void link_gpus(const Inventory& inventory, Records& records);

Record* find_at(Records& records, const std::optional<PciAddress>& address);

// The one record that passes, if there is just one.
template <class Predicate>
Record* find_only(Records& records, Predicate passes) {
  if (std::ranges::count_if(records, passes) != 1) return nullptr;
  return &*std::ranges::find_if(records, passes);
}

}  // namespace gpuinv
