#include "sources/pci/source.h"

#include "base/find.h"
#include "inventory/queries.h"
#include "scan/asker.h"
#include "sources/merge.h"
#include "sources/pci/details.h"

namespace gpuinv {
namespace {

bool is_part_of_processor(const Device& device) {
  // Intel's have their graphics and their NPU at these addresses, with no PCIe link.
  constexpr PciAddress kIntelParts[] = {{0, 0, 2, 0}, {0, 0, 11, 0}};
  const bool is_intels = device.vendor == "intel" && contains(kIntelParts, device.pci->address) &&
                         !device.pci->link.width;
  return is_intels || is_bound_to(device, "intel_vpu") ||
         is_among(vendor_of(device).integrated_ids, device);
}

Record record_of(const PciFunction& function, const Node& node) {
  Record record{.device = function.device,
                .on_bus = true,
                .asleep = function.asleep,
                .responding = function.responding,
                .kept_from_us = node.container == true && function.access != Access::granted,
                .database_name = function.database_name};
  Device& device = record.device;
  if (function.presence) record.standing = {*function.presence, function.presence_detail};
  if (function.physical_function) device.virtualization = "virtual_function";
  if (is_part_of_processor(device)) device.integrated = device.memory_shared_with_host = true;
  return record;
}

void merge_pci(const Capture& capture, Draft& draft) {
  const auto* report = capture.report<PciReport>();
  if (report == nullptr) return;
  auto& [inventory, records] = draft;
  inventory.software.nvidia_driver = report->nvidia_driver;
  inventory.software.amdgpu_driver = report->amdgpu_driver;
  inventory.unmatched_chips = report->unmatched_chips;
  // The kernel lists a physical function before its virtual ones.
  for (const PciFunction& function : report->functions) {
    if (!function.device.pci) throw Error("not a valid capture: a PCI function has no address");
    const Pci& pci = *function.device.pci;
    if (function.role) {
      inventory.other_pci_devices.push_back({pci.address, *function.role, function.database_name,
                                             pci.vendor_id, pci.device_id, pci.driver});
    } else if (Record* parent = find_at(records, function.physical_function)) {
      parent->device.partitions.push_back({.id = "pci-" + to_string(pci.address),
                                           .kind = PartitionKind::sriov,
                                           .device_files = function.device.device_files});
    } else if (find_at(records, pci.address) == nullptr) {
      records.push_back(record_of(function, inventory.node));
    }
  }
}

}  // namespace

Source pci_source() {
  return {.name = kPciProbe,
          .answers_early = true,
          .ask = asked_by(probe_pci),
          .merge = merge_pci,
          .rules = {&kUnmatchedChipsRule},
          .circumstances = steady_part_of<PciReport>};
}

OptionalText why_spare(const Capture& capture, const Vendor& vendor) {
  bool any_here = false;
  bool any_elsewhere = false;
  for (const PciFunction& function : capture.report<PciReport>()->functions) {
    const Device& device = function.device;
    if (function.role || device.type != DeviceType::gpu) continue;
    const OptionalText& driver = device.pci->driver;
    const bool is_its_driver = &vendor_with_driver(driver) == &vendor;
    if (function.asleep && driver && is_its_driver) {
      return "a GPU is asleep, and this would wake it; see --wake";
    }
    if (device.vendor != vendor.name) continue;
    any_here |= !driver || is_its_driver;
    any_elsewhere |= driver && !is_its_driver;
  }
  // A runtime loads its kernel module on demand, and would try that against vfio-pci.
  if (vendor.runtime && any_elsewhere && !any_here) return "all its GPUs have another driver";
  return std::nullopt;
}

}  // namespace gpuinv
