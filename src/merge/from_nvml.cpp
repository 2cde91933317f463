#include "inventory/queries.h"
#include "merge/fill_unknown.h"
#include "merge/records.h"

namespace gpuinv {
namespace {

// NVML knows the GPU best, and the kernel the bus.
void join_nvml(const NvmlGpu& gpu, Record& record) {
  Device device = gpu.device;
  device.vendor = "nvidia";
  if (record.device.pci) {
    device.pci = record.device.pci;
    fill_unknown(device.pci, gpu.device.pci);
  }
  fill_unknown(device, record.device);
  record.device = std::move(device);
  record.nvml = &gpu;
}

}  // namespace

void add_nvml(const NvmlReport& report, Records& records) {
  std::vector<const NvmlGpu*> unplaced;
  for (const NvmlGpu& gpu : report.gpus) {
    Record* record = gpu.device.pci ? find_at(records, gpu.device.pci->address) : nullptr;
    if (record == nullptr && gpu.device.uuid) {
      record = find_only(records, [&](const Record& other) {
        return other.nvml == nullptr && other.device.uuid == gpu.device.uuid;
      });
    }
    if (record == nullptr && !gpu.device.pci) {
      unplaced.push_back(&gpu);
    } else {
      join_nvml(gpu, record != nullptr ? *record : records.emplace_back());
    }
  }

  // A GPU whose handle fails has no address. It is among those on the bus that NVML did not show,
  // if there are any; which one is only known when one of each is left.
  const auto unlisted = [](const Record& record) {
    return record.nvml == nullptr && is_bound_to(record.device, "nvidia");
  };
  if (Record* only = find_only(records, unlisted); only != nullptr && unplaced.size() == 1) {
    join_nvml(*unplaced.front(), *only);
  } else if (std::ranges::none_of(records, unlisted)) {
    for (const NvmlGpu* gpu : unplaced) join_nvml(*gpu, records.emplace_back());
  }
}

}  // namespace gpuinv
