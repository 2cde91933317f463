#include "merge/records.h"

namespace gpuinv {

void add_pci(const PciReport& report, Records& records, Inventory& inventory) {
  // The kernel lists a physical function before its virtual ones.
  for (const PciFunction& function : report.functions) {
    const Pci& pci = *function.device.pci;
    if (function.role) {
      inventory.other_pci_devices.push_back({pci.address, *function.role, function.database_name,
                                             pci.vendor_id, pci.device_id, pci.driver});
    } else if (Record* parent = find_at(records, function.physical_function)) {
      parent->device.partitions.push_back({.id = "pci-" + to_string(pci.address),
                                           .kind = "sriov",
                                           .device_files = function.device.device_files});
    } else if (find_at(records, pci.address) == nullptr) {
      Device& device = records.emplace_back(Record{function.device, &function}).device;
      if (function.physical_function) device.virtualization = "virtual_function";
      // Intel's processors have their graphics at this address, with no PCIe link.
      if (device.vendor == "intel" && pci.address == PciAddress{0, 0, 2, 0} && !pci.link.width) {
        device.integrated = device.memory_shared_with_host = true;
      }
    }
  }
}

}  // namespace gpuinv
