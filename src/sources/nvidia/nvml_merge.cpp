#include "base/find.h"
#include "inventory/queries.h"
#include "sources/merge.h"
#include "sources/nvidia/nvml_abi.h"
#include "sources/nvidia/source.h"
#include "sources/pci/source.h"

namespace gpuinv {
namespace {

// NVML's file is libnvidia-ml.so.VERSION, which tells the version when the library refuses to
// start.
OptionalText version_in_file_name(const OptionalText& library) {
  constexpr std::string_view kSuffix = ".so.";
  const auto at = library.value_or("").rfind(kSuffix);
  if (at == std::string::npos) return std::nullopt;
  const std::string version = library->substr(at + kSuffix.size());
  return version.find('.') != std::string::npos ? OptionalText(version) : std::nullopt;
}

// The kernel knows the bus best.
Pci joined_pci(Pci kernel, const Pci& nvml) {
  fill(kernel.vendor_id, nvml.vendor_id);
  fill(kernel.device_id, nvml.device_id);
  fill(kernel.subsystem_vendor_id, nvml.subsystem_vendor_id);
  fill(kernel.subsystem_device_id, nvml.subsystem_device_id);
  fill(kernel.link.width, nvml.link.width);
  fill(kernel.link.max_width, nvml.link.max_width);
  fill(kernel.link.card_max_generation, nvml.link.card_max_generation);
  return kernel;
}

// NVML knows the GPU best. What the kernel says stands in where it does not answer.
Device joined_device(Device device, const Device& kernel) {
  device.vendor = "nvidia";
  if (kernel.pci) device.pci = joined_pci(*kernel.pci, device.pci.value_or(Pci{}));
  fill(device.name, kernel.name);
  fill(device.uuid, kernel.uuid);
  fill(device.vbios, kernel.vbios);
  fill(device.virtualization, kernel.virtualization);
  fill(device.readings.pcie_generation, kernel.readings.pcie_generation);
  device.readings.pcie_fatal_errors = kernel.readings.pcie_fatal_errors;
  device.readings.pcie_fatal_errors_above = kernel.readings.pcie_fatal_errors_above;
  if (kernel.nvidia) {
    fill(made(device.nvidia).minor_number, kernel.nvidia->minor_number);
    device.nvidia->excluded = kernel.nvidia->excluded;
  }
  if (device.device_files.empty()) device.device_files = kernel.device_files;
  device.partitions.insert(device.partitions.end(), kernel.partitions.begin(),
                           kernel.partitions.end());
  return device;
}

Standing standing_of(const NvmlGpu& gpu) {
  if (!gpu.fault) return {Presence::answering};
  const std::string detail = "NVML gave " + gpu.fault->text;
  if (gpu.fault->code == nvml::kGpuIsLost) return {Presence::lost, detail};
  return {gpu.fault->code == nvml::kNoPermission ? Presence::hidden : Presence::not_responding,
          detail};
}

// Drivers before 470 do not tell a link's far end by kind, only by address: a switch's, or all
// ones.
LinkEnds link_ends_of(const NvmlGpu& gpu, const Inventory& inventory) {
  const auto by_address = std::ranges::count_if(gpu.nvlink_peers, [&](PciAddress far) {
    const auto* other = find_by(inventory.other_pci_devices, &OtherPciDevice::address, far);
    return far.domain == UINT32_MAX || (other != nullptr && other->role == "nvswitch");
  });
  const auto to_switches =
      std::clamp<std::int64_t>(gpu.nvlinks_to_switches + by_address, 0, INT32_MAX);
  return {.kind = LinkKind::nvlink,
          .peers = gpu.nvlink_peers,
          .to_switches = static_cast<int>(to_switches)};
}

void join_nvml(const NvmlReport& report, Draft& draft) {
  Records& records = draft.records;
  const auto join = [&](const NvmlGpu& gpu, Record& record) {
    record.device = joined_device(gpu.device, record.device);
    record.device.uses = gpu.uses;
    record.managed = true;
    record.standing = standing_of(gpu);
    record.link_ends = link_ends_of(gpu, draft.inventory);
  };
  std::vector<const NvmlGpu*> unplaced;
  for (const NvmlGpu& gpu : report.gpus) {
    Record* record = gpu.device.pci ? find_at(records, gpu.device.pci->address) : nullptr;
    if (record == nullptr && gpu.device.uuid) {
      record = find_only(records, [&](const Record& other) {
        return !other.managed && other.device.uuid == gpu.device.uuid;
      });
    }
    if (record == nullptr && !gpu.device.pci) {
      unplaced.push_back(&gpu);
    } else {
      join(gpu, record != nullptr ? *record : records.emplace_back());
    }
  }

  // A GPU whose handle fails has no address. It is among those on the bus that NVML did not show,
  // if there are any; which one is only known when one of each is left.
  const auto unlisted = [](const Record& record) {
    return !record.managed && is_bound_to(record.device, "nvidia");
  };
  if (Record* only = find_only(records, unlisted); only != nullptr && unplaced.size() == 1) {
    join(*unplaced.front(), *only);
  } else if (std::ranges::none_of(records, unlisted)) {
    for (const NvmlGpu* gpu : unplaced) join(*gpu, records.emplace_back());
  }
}

// A job or container is kept from a GPU by a device cgroup, or by not being given its file.
void note_denied_files(const PciReport& bus, Records& records) {
  const Access control = bus.nvidia_control;
  for (const PciFunction& function : bus.functions) {
    if (!is_bound_to(function.device, "nvidia")) continue;
    if (Record* record = find_at(records, function.device.pci->address)) {
      record->kept_from_us |= function.access == Access::denied || control == Access::denied ||
                              (function.access == Access::missing && control == Access::granted);
    }
  }
}

}  // namespace

void merge_nvml(const Capture& capture, Draft& draft) {
  if (const auto* bus = capture.report<PciReport>()) note_denied_files(*bus, draft.records);
  const Answer* answer = capture.answer(kNvmlProbe);
  if (answer == nullptr) return;
  const auto& report = answer->as<NvmlReport>();
  Software& software = draft.inventory.software;
  fill(software.nvidia_driver, report.driver_version);
  software.cuda_driver = report.cuda_version;
  software.nvml_library = version_in_file_name(answer->probe.library);
  join_nvml(report, draft);
}

}  // namespace gpuinv
