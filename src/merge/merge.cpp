#include "merge/merge.h"

#include <fmt/core.h>

#include "base/find.h"
#include "base/text.h"
#include "merge/records.h"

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

Software software_in(const Capture& capture) {
  Software software;
  if (capture.host) software.rocm = capture.host->report.rocm;
  if (capture.pci) {
    software.nvidia_driver = capture.pci->report.nvidia_driver;
    software.amdgpu_driver = capture.pci->report.amdgpu_driver;
  }
  if (capture.cuda) {
    software.cuda_driver = capture.cuda->report.driver_version;
    software.cuda_runtime = capture.cuda->report.runtime_version;
  }
  if (capture.nvml) {
    fill(software.nvidia_driver, capture.nvml->report.driver_version);
    fill(software.cuda_driver, capture.nvml->report.cuda_version);
    software.nvml_library = version_in_file_name(capture.nvml->probe.library);
  }
  return software;
}

std::vector<Probe> probes_in(const Capture& capture) {
  std::vector<Probe> probes;
  const auto add = [&](const auto&... answers) {
    ((answers ? probes.push_back(answers->probe) : void()), ...);
  };
  add(capture.host, capture.pci, capture.kfd, capture.nvml, capture.cuda, capture.cuda_by_uuid);
  for (const auto& answer : capture.opencl) probes.push_back(answer.probe);
  return probes;
}

}  // namespace

Record* find_at(Records& records, const std::optional<PciAddress>& address) {
  return find_only(records, [&](const Record& record) {
    return record.device.pci && record.device.pci->address == address;
  });
}

Inventory merge(const Capture& capture) {
  Inventory inventory{.report_id = capture.report_id,
                      .collected_at = capture.collected_at,
                      .software = software_in(capture),
                      .probes = probes_in(capture)};
  if (capture.host) inventory.node = capture.host->report.node;
  if (inventory.node.hostname.empty()) inventory.node.hostname = capture.hostname;
  inventory.node.hostname = fmt::format("{:.255}", inventory.node.hostname);  // The schema's limit.

  Records records;
  if (capture.pci) add_pci(capture.pci->report, records, inventory);
  if (capture.nvml) add_nvml(capture.nvml->report, records);
  if (capture.kfd) add_kfd(capture.kfd->report, records);
  if (capture.cuda) add_cuda(capture.cuda->report, true, records);
  if (capture.cuda_by_uuid) add_cuda(capture.cuda_by_uuid->report, false, records);
  for (Record& record : records) derive_nvidia_facts(record.device);
  add_opencl(capture.opencl, records, inventory);

  const bool under_wsl = inventory.node.wsl == true;
  for (Record& record : records) {
    Device& device = record.device;
    if (record.bus != nullptr) fill(device.name, record.bus->database_name);
    if (under_wsl && device.type == DeviceType::gpu) device.virtualization = "paravirtual";
    judge_presence(capture, record);
  }
  std::ranges::stable_sort(records, {}, [](const Record& record) {
    const auto& pci = record.device.pci;
    return std::tuple(!pci, pci ? pci->address : PciAddress{}, record.device.type);
  });
  assign_ids(records);
  link_gpus(inventory, records);
  for (Record& record : records) inventory.devices.push_back(std::move(record.device));
  return inventory;
}

}  // namespace gpuinv
