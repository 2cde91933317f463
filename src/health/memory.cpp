#include "base/text.h"
#include "health/rules.h"

namespace gpuinv {

void check_memory(const Inventory& inventory, Findings& findings) {
  for (const Device& device : inventory.devices) {
    if (const auto errors = device.readings.uncorrected_errors; errors > 0) {
      findings.add(
          "uncorrected_errors", &device,
          count_of(*errors, device.amd ? "uncorrected RAS error" : "uncorrected ECC error") +
              " since boot");
    }
    if (!device.nvidia) continue;
    const MemoryRepair& repair = device.nvidia->memory_repair;
    if (repair.row_remap_failed == true) {
      findings.add("row_remap_failed", &device, "a faulty row of its memory could not be remapped");
    }
    if (repair.row_remap_pending == true) {
      findings.add("row_remap_pending", &device, "a faulty row of its memory waits to be remapped");
    }
    if (repair.page_retirement_pending == true) {
      findings.add("page_retirement_pending", &device,
                   "a faulty page of its memory waits to be retired");
    }
  }
}

}  // namespace gpuinv
