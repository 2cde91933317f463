#include "base/find.h"
#include "base/ids.h"
#include "inventory/queries.h"
#include "scan/probes.h"
#include "scan/sysfs.h"
#include "sources/nvidia/nvml_device.h"

namespace gpuinv {
namespace {

DriverFault nvml_fault(const Library& library, int code) {
  if (code == Library::kNoSuchFunction) return {code, "no such function in the library"};
  auto* const error_string = library.find(nvml::kErrorString);
  const char* text = error_string != nullptr ? error_string(code) : nullptr;
  return {code, fmt::format("error {}, {}", code, one_line(text != nullptr ? text : "unnamed"))};
}

void require_nvml(const Library& library, const char* call, int code) {
  if (code == 0) return;
  throw ProbeStop(ProbeStatus::failed,
                  fmt::format("{} gave {}", call, nvml_fault(library, code).text), code);
}

OptionalText name_at(std::span<const std::string_view> names, std::optional<unsigned> value) {
  return value && *value < names.size() ? driver_text(names[*value]) : std::nullopt;
}

std::optional<double> watts(std::optional<unsigned> milliwatts) {
  return milliwatts ? std::optional(*milliwatts / 1000.0) : std::nullopt;
}

void read_identity(NvmlDevice& gpu, Device& device) {
  device.uuid = gpu.text(nvml::kUuid);
  if (const auto info = gpu.get<nvml::PciInfo>(nvml::kPciInfo); info && address_in(*info)) {
    const auto half = [](unsigned both, int shift) {
      return fmt::format("{:04x}", both >> shift & 0xffff);
    };
    device.pci = Pci{.address = *address_in(*info),
                     .vendor_id = half(info->device_and_vendor_id, 0),
                     .device_id = half(info->device_and_vendor_id, 16),
                     .subsystem_vendor_id = half(info->subsystem_and_vendor_id, 0),
                     .subsystem_device_id = half(info->subsystem_and_vendor_id, 16)};
  }
  device.name = gpu.text(nvml::kName);
  device.serial = gpu.text(nvml::kSerial);
  if (device.serial && device.serial->find_first_not_of('0') == std::string::npos)
    device.serial.reset();
  device.part_number = gpu.text(nvml::kPartNumber);
  device.vbios = gpu.text(nvml::kVbios);
  Nvidia& nvidia = *device.nvidia;
  nvidia.minor_number = gpu.number(nvml::kMinorNumber);
  if (nvidia.minor_number)
    device.device_files = {fmt::format("/dev/nvidia{}", *nvidia.minor_number)};
  nvidia.module_id = gpu.number(nvml::kModuleId);
  nvidia.cores = positive<int>(gpu.get(nvml::kCores));
  if (int major = 0, minor = 0; gpu.ask(nvml::kCapability, &major, &minor) && major > 0) {
    nvidia.compute_capability = fmt::format("{}.{}", major, minor);
  }
}

void read_memory(NvmlDevice& gpu, NvmlGpu& report) {
  Device& device = report.device;
  const auto take = [&](const auto& memory) {
    if (!memory) return false;
    device.memory_bytes = positive<Bytes>(memory->total);
    device.readings.memory_used_bytes = not_negative<Bytes>(std::optional(memory->used));
    return true;
  };
  if (!take(gpu.get<nvml::MemoryV2>(nvml::kMemoryV2)) &&
      !take(gpu.get<nvml::Memory>(nvml::kMemory))) {
    report.memory_not_supported = gpu.last_code() == nvml::kNotSupported;
  }
  device.ecc = gpu.mode(nvml::kEccMode);
  const auto errors = [&](unsigned kind) {
    return not_negative<std::int64_t>(
        gpu.get<unsigned long long>(nvml::kEccErrors, kind, nvml::kVolatile));
  };
  device.readings.corrected_errors = errors(nvml::kCorrected);
  device.readings.uncorrected_errors = errors(nvml::kUncorrected);
  MemoryRepair& repair = device.nvidia->memory_repair;
  repair.page_retirement_pending = gpu.flag(nvml::kRetirementPending);
  if (unsigned corrected = 0, uncorrected = 0, pending = 0, failed = 0;
      gpu.ask(nvml::kRemappedRows, &corrected, &uncorrected, &pending, &failed)) {
    repair.row_remap_pending = pending != 0;
    repair.row_remap_failed = failed != 0;
  }
}

void read_settings(NvmlDevice& gpu, Device& device) {
  Nvidia& nvidia = *device.nvidia;
  nvidia.compute_mode = name_at(nvml::kComputeModes, gpu.get(nvml::kComputeMode));
  nvidia.persistence_mode = gpu.flag(nvml::kPersistenceMode);
  nvidia.mig = gpu.mode(nvml::kMigMode);
  if (nvidia.mig.enabled || gpu.last_code() == nvml::kNotSupported) {
    nvidia.mig_capable = nvidia.mig.enabled.has_value();
  }
  device.virtualization = name_at(nvml::kVirtualizationModes, gpu.get(nvml::kVirtualizationMode));
  if (device.pci) {
    device.pci->link.width = positive<int>(gpu.get(nvml::kLinkWidth));
    device.pci->link.max_width = positive<int>(gpu.get(nvml::kMaxLinkWidth));
    device.pci->link.card_max_generation = positive<int>(gpu.get(nvml::kCardGeneration));
  }
}

void read_sensors(NvmlDevice& gpu, Device& device) {
  device.power_limit_watts = watts(gpu.get(nvml::kPowerLimit));
  device.max_clock_mhz = positive<int>(gpu.get(nvml::kMaxClock, nvml::kGraphicsClock));
  device.max_memory_clock_mhz = positive<int>(gpu.get(nvml::kMaxClock, nvml::kMemoryClock));
  Readings& readings = device.readings;
  readings.temperature_celsius = gpu.number(nvml::kTemperature, nvml::kDieTemperature);
  readings.power_watts = watts(gpu.get(nvml::kPowerUsage));
  readings.fan_percent = gpu.number(nvml::kFanSpeed);
  readings.clock_mhz = positive<int>(gpu.get(nvml::kClock, nvml::kGraphicsClock));
  readings.memory_clock_mhz = positive<int>(gpu.get(nvml::kClock, nvml::kMemoryClock));
  readings.pcie_generation = positive<int>(gpu.get(nvml::kLinkGeneration));
}

void read_nvlinks(NvmlDevice& gpu, NvmlGpu& report) {
  constexpr unsigned kMostLinks = 64;
  Nvidia& nvidia = *report.device.nvidia;
  for (unsigned link = 0; link < kMostLinks; ++link) {
    const auto active = gpu.get(nvml::kNvLinkState, link);
    if (!active && gpu.last_code() != nvml::kNotSupported) break;  // Past the last link.
    if (!active) continue;
    nvidia.nvlinks_up = nvidia.nvlinks_up.value_or(0) + (*active != 0 ? 1 : 0);
    nvidia.nvlinks_down = nvidia.nvlinks_down.value_or(0) + (*active != 0 ? 0 : 1);
    if (*active == 0) continue;
    if (gpu.get(nvml::kNvLinkRemoteType, link) == nvml::kRemoteSwitch) {
      ++report.nvlinks_to_switches;
    } else if (const auto far = gpu.get<nvml::PciInfo>(nvml::kNvLinkRemote, link);
               far && address_in(*far)) {
      report.nvlink_peers.push_back(*address_in(*far));
    }
  }
  const auto fabric = gpu.get<nvml::FabricInfo>(nvml::kFabricInfo);
  if (!fabric) return;
  nvidia.fabric_state = name_at(nvml::kFabricStates, fabric->state);
  if (fabric->state != nvml::kFabricCompleted) return;
  if (fabric->status != 0) {
    nvidia.fabric_state = "failed";
  } else if (std::ranges::any_of(fabric->cluster_uuid,
                                 [](unsigned char byte) { return byte != 0; })) {
    nvidia.fabric_clique =
        fmt::format("{}.{}", format_uuid(fabric->cluster_uuid), fabric->clique_id);
  }
}

void read_gpu(const Library& library, nvml::Handle handle, const Path& sysroot, bool with_sensors,
              NvmlGpu& report) {
  NvmlDevice gpu(library, handle);
  read_identity(gpu, report.device);
  read_memory(gpu, report);
  read_settings(gpu, report.device);
  if (with_sensors) read_sensors(gpu, report.device);
  read_nvlinks(gpu, report);
  if (has_mig_enabled(report.device) && read_mig_instances(gpu, sysroot, report.device) &&
      report.device.partitions.empty()) {
    report.fault = nvml_fault(library, nvml::kNoPermission);
  }
  if (gpu.is_lost()) report.fault = nvml_fault(library, nvml::kGpuIsLost);
}

// A GPU that fails by index has no address. Asking by each address that is left tells which it is.
void place_failed_gpus(const Library& library, const Path& sysroot, std::vector<NvmlGpu>& gpus) {
  const auto unplaced = [](const NvmlGpu& gpu) { return gpu.fault && !gpu.device.pci; };
  if (std::ranges::none_of(gpus, unplaced)) return;
  const Path bus = sysroot / "sys/bus/pci/devices";
  for (const std::string& name : list_folder(bus)) {
    const auto address = parse_pci_address(name);
    if (!address || link_name(bus / name / "driver") != "nvidia") continue;
    if (std::ranges::any_of(gpus, [&](const NvmlGpu& gpu) {
          return gpu.device.pci && gpu.device.pci->address == address;
        })) {
      continue;
    }
    nvml::Handle handle = nullptr;
    int code = library.call(nvml::kHandleByAddress, name.c_str(), &handle);
    if (code == 0) code = nvml::kGpuIsLost;  // Its handle is good, but not what is behind it.
    const auto match = std::ranges::find_if(
        gpus, [&](const NvmlGpu& gpu) { return unplaced(gpu) && gpu.fault->code == code; });
    if (match != gpus.end()) match->device.pci = Pci{.address = *address};
  }
}

}  // namespace

void probe_nvml(Progress<NvmlReport>& progress, const Path& sysroot, bool with_sensors) {
  NvmlReport& report = progress.report;
  const Library library("libnvidia-ml.so.1");
  progress.probe.library = library.path();
  progress.publish();
  require_nvml(library, nvml::kInit.name, library.call(nvml::kInit));

  if (std::array<char, 96> text{};
      library.call(nvml::kDriverVersion, text.data(), text.size() - 1) == 0) {
    report.driver_version = readable_text(text.data());
  }
  if (int version = 0; library.call(nvml::kCudaVersion, &version) == 0) {
    report.cuda_version = format_cuda_version(version);
  }
  unsigned count = 0;
  require_nvml(library, nvml::kCount.name, library.call(nvml::kCount, &count));
  for (unsigned index = 0; index < std::min<unsigned>(count, kMostDevices); ++index) {
    progress.publish();
    NvmlGpu& gpu = report.gpus.emplace_back();
    gpu.device.nvidia.emplace().index = index;
    nvml::Handle handle = nullptr;
    if (const int code = library.call(nvml::kHandleByIndex, index, &handle); code != 0) {
      gpu.fault = nvml_fault(library, code);
    } else {
      read_gpu(library, handle, sysroot, with_sensors, gpu);
    }
  }
  progress.publish();
  place_failed_gpus(library, sysroot, report.gpus);
}

}  // namespace gpuinv
