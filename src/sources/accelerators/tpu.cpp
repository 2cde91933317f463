#include "base/find.h"
#include "sources/accelerators/accelerators.h"

namespace gpuinv {

// A TPU7x has a function for each of its two chiplets.
bool is_further_function(const Pci& pci) {
  return pci.vendor_id == "1ae0" && pci.device_id == "0076" && pci.address.function != 0;
}

// Up to v4 it has a driver of its own. Later ones are opened through VFIO.
void read_tpu(const Path& folder, PciFunction& function) {
  std::vector<std::string>& files = function.device.device_files;
  files.clear();
  for (const int minor : numbered_entries(folder / "accel", "accel"))
    files.push_back(fmt::format("/dev/accel{}", minor));
  if (!is_bound_to(function.device, "vfio-pci")) return;
  Pci part = *function.device.pci;
  do {
    const auto group = link_name(folder.parent_path() / to_string(part.address) / "iommu_group");
    if (parse_count<int>(group) && !contains(files, "/dev/vfio/" + *group))
      files.push_back("/dev/vfio/" + *group);
  } while (++part.address.function < 8 && is_further_function(part));
}

}  // namespace gpuinv
