#include <algorithm>
#include <span>

#include "inventory/nvml_properties.h"
#include "sources/nvidia/nvml_device.h"

namespace gpuinv {
namespace {

std::optional<double> watts(std::optional<unsigned> milliwatts) {
  return milliwatts ? std::optional(*milliwatts / 1000.0) : std::nullopt;
}

void read_product(NvmlDevice& gpu, Device& device) {
  device.serial = as_serial(gpu.text(nvml::kSerial));
  device.vbios = gpu.text(nvml::kVbios);
  Nvidia& nvidia = *device.nvidia;
  nvidia.cores = positive<int>(gpu.get(nvml::kCores));
  if (int major = 0, minor = 0; gpu.ask(nvml::kCapability, &major, &minor) && major > 0) {
    nvidia.compute_capability = fmt::format("{}.{}", major, minor);
  }
}

void read_memory_and_mig(NvmlDevice& gpu, Device& device) {
  const auto take = [&](const auto& memory) {
    if (!memory) return false;
    device.memory_bytes = positive<Bytes>(memory->total);
    device.readings.memory_used_bytes = not_negative<Bytes>(memory->used);
    return true;
  };
  if (!take(gpu.get<nvml::MemoryV2>(nvml::kMemoryV2))) take(gpu.get<nvml::Memory>(nvml::kMemory));
  Nvidia& nvidia = *device.nvidia;
  nvidia.mig = gpu.mode(nvml::kMigMode);
  if (nvidia.mig.enabled || gpu.last_code() == nvml::kNotSupported) {
    nvidia.mig_capable = nvidia.mig.enabled.has_value();
  }
}

void read_settings(NvmlDevice& gpu, Device& device) {
  Nvidia& nvidia = *device.nvidia;
  device.virtualization = name_at(nvml::kVirtualizationModes, gpu.get(nvml::kVirtualizationMode));
  device.ecc = gpu.mode(nvml::kEccMode);
  nvidia.compute_mode = name_at(nvml::kComputeModes, gpu.get(nvml::kComputeMode));
  nvidia.persistence_mode = gpu.flag(nvml::kPersistenceMode);
  if (device.pci) device.pci->link.width = positive<int>(gpu.get(nvml::kLinkWidth));
}

// Outside a rack the serial number is empty, and the slot and the tray mean nothing.
void read_location(NvmlDevice& gpu, Device& device) {
  const auto info = gpu.get<nvml::PlatformInfo>(nvml::kPlatformInfo);
  if (!info) return;
  if (const auto serial = readable_text({info->chassis_serial, sizeof info->chassis_serial}))
    device.location = Location{serial, info->slot, info->tray, info->module};
}

void read_sensors(NvmlDevice& gpu, Device& device) {
  Readings& readings = device.readings;
  readings.power_watts = watts(gpu.get(nvml::kPowerUsage));
  readings.fan_percent = gpu.number(nvml::kFanSpeed);
  readings.clock_mhz = positive<int>(gpu.get(nvml::kClock, nvml::kGraphicsClock));
  readings.memory_clock_mhz = positive<int>(gpu.get(nvml::kClock, nvml::kMemoryClock));
  readings.pcie_generation = positive<int>(gpu.get(nvml::kLinkGeneration));
}

void read_properties(NvmlDevice& gpu, Device& device) {
  device.max_clock_mhz = positive<int>(gpu.get(nvml::kMaxClock, nvml::kGraphicsClock));
  device.max_memory_clock_mhz = positive<int>(gpu.get(nvml::kMaxClock, nvml::kMemoryClock));
  device.part_number = gpu.text(nvml::kPartNumber);
  if (device.pci) {
    device.pci->link.max_width = positive<int>(gpu.get(nvml::kMaxLinkWidth));
    device.pci->link.card_max_generation = positive<int>(gpu.get(nvml::kCardGeneration));
  }
  device.nvidia->module_id = gpu.number(nvml::kModuleId);
  for (const NvmlProperty& row : kNvmlProperties) {
    NvmlValue& value = device.nvidia->properties[std::string(row.name)];
    const auto take = [&](const auto& answer) {
      if (answer) value = *answer;
    };
    if (row.function == nullptr) {
      take(gpu.field(row.field));
    } else if (row.is_text) {
      take(gpu.text({row.function}));
    } else {
      take(std::optional<std::uint64_t>(gpu.get(nvml::NumberQuery{row.function})));
    }
  }
}

GpuUse use_in(const nvml::ProcessInfo& info, const Device& device) {
  // The memory is all ones where it is not known.
  GpuUse use{{.pid = not_negative<int>(info.pid).value_or(0)}, not_negative<Bytes>(info.memory)};
  for (const Partition& part : device.partitions) {
    if (part.mig && part.mig->gpu_instance == std::int64_t{info.gpu_instance} &&
        part.mig->compute_instance == std::int64_t{info.compute_instance}) {
      use.partition = part.id;
    }
  }
  return use;
}

}  // namespace

void read_identity(NvmlDevice& gpu, Device& device) {
  if (const auto info = gpu.get<nvml::PciInfo>(nvml::kPciInfo); info && address_in(*info)) {
    device.pci = Pci{.address = *address_in(*info)};
    take_pci_ids(info->device_and_vendor_id, info->subsystem_and_vendor_id, *device.pci);
    announce_device(device.pci->address);
  }
  device.uuid = gpu.text(nvml::kUuid);
  device.name = gpu.text(nvml::kName);
  take_minor_number(gpu.number(nvml::kMinorNumber), device);
}

void read_state(NvmlDevice& gpu, NvmlGpu& report) {
  Device& device = report.device;
  read_product(gpu, device);
  read_memory_and_mig(gpu, device);
  read_nvlinks(gpu, report);
  read_settings(gpu, device);
  read_fabric(gpu, *device.nvidia);
  read_location(gpu, device);
  read_health(gpu, device);
  read_sensors(gpu, device);
}

void read_load(NvmlDevice& gpu, Device& device) {
  device.power_limit_watts = watts(gpu.get(nvml::kPowerLimit));
  if (const auto use = gpu.get<nvml::Utilization>(nvml::kUtilization))
    device.readings.utilization_percent = not_negative<int>(use->gpu);
}

void read_details(NvmlDevice& gpu, NvmlGpu& report) {
  Device& device = report.device;
  read_load(gpu, device);
  read_properties(gpu, device);
  read_heat_limits(gpu, device);
  read_error_counts(gpu, report);
}

std::optional<std::vector<GpuUse>> read_nvml_processes(NvmlDevice& gpu, const Device& device) {
  constexpr unsigned kMostProcesses = 1024;
  std::vector<nvml::ProcessInfo> infos(kMostProcesses);
  std::vector<GpuUse> uses;
  for (const auto& versions : nvml::kProcessQueries) {
    unsigned count = kMostProcesses;
    const bool has_answered =
        gpu.ask(versions[0], &count, infos.data()) ||
        (gpu.last_code() == Library::kNoSuchFunction && gpu.ask(versions[1], &count, infos.data()));
    if (!has_answered && &versions == nvml::kProcessQueries)
      return std::nullopt;  // The others are optional.
    for (const nvml::ProcessInfo& info :
         std::span(infos).first(has_answered ? std::min(count, kMostProcesses) : 0)) {
      const GpuUse use = use_in(info, device);
      const auto is_it = [&](const GpuUse& other) {
        return other.process.pid == use.process.pid && other.partition == use.partition;
      };
      if (std::ranges::none_of(uses, is_it)) uses.push_back(use);
    }
  }
  return uses;
}

}  // namespace gpuinv
