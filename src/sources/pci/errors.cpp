#include "scan/sysfs.h"
#include "sources/pci/details.h"

namespace gpuinv {
namespace {

// The file is missing where firmware handles AER itself, and in most guests.
std::optional<std::uint32_t> fatal_errors_of(const Path& folder) {
  const auto lines = read_lines(folder / "aer_dev_fatal");
  return parse_count<std::uint32_t>(value_of(lines, "TOTAL_ERR_FATAL", ' '));
}

}  // namespace

void read_pcie_errors(const Path& folder, Device& device) {
  Readings& readings = device.readings;
  readings.pcie_fatal_errors = fatal_errors_of(folder);
  for (const PciBridge& port : device.pci->path) {
    if (const auto errors = fatal_errors_of(folder.parent_path() / to_string(port.address)))
      readings.pcie_fatal_errors_above = readings.pcie_fatal_errors_above.value_or(0) + *errors;
  }
}

}  // namespace gpuinv
