#include "sources/accelerators/accelerators.h"

namespace gpuinv {

// These folders have no link to a PCI device, and their numbers are not in the order of the bus.
std::vector<UnmatchedChip> read_neuron(const Path& sysroot) {
  const Path all = sysroot / "sys/devices/virtual/neuron_device";
  std::vector<UnmatchedChip> chips;
  for (const int number : numbered_entries(all, "neuron")) {
    const std::string name = fmt::format("neuron{}", number);
    UnmatchedChip& chip = chips.emplace_back(
        UnmatchedChip{"amazon", "/dev/" + name, read_text(all / name / "info/serial_number")});
    for (const char* file : {"mem_ecc_uncorrected", "sram_ecc_uncorrected"}) {
      if (const auto count = read_count<std::uint32_t>(all / name / "stats/hardware" / file))
        chip.uncorrected_errors = chip.uncorrected_errors.value_or(0) + *count;
    }
  }
  return chips.empty() ? chips_in_dev(sysroot, "amazon", "neuron") : chips;
}

}  // namespace gpuinv
