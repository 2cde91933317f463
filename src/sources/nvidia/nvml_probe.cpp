#include "inventory/queries.h"
#include "scan/asker.h"
#include "scan/library.h"
#include "scan/sysfs.h"
#include "sources/nvidia/nvml_device.h"
#include "sources/nvidia/source.h"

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

// What asking for a GPU's handle gave.
struct Opening {
  int code = 0;
  nvml::Handle handle = nullptr;

  bool is_like(const Opening& other) const {
    return code == other.code && (code != 0 || handle == other.handle);
  }
};

NvmlGpu ask_gpu(const Library& library, unsigned index, const Opening& opening,
                const ProbeContext& context) {
  NvmlGpu report{{.nvidia = Nvidia{.index = index}}};
  const auto note = [&](int code) { note_error(nvml_fault(library, code), report); };
  if (opening.code != 0) {
    note(opening.code);
    return report;
  }
  NvmlDevice gpu(library, opening.handle);
  read_identity(gpu, report.device);
  if (context.needs.includes(need::kHealth)) {
    read_state(gpu, report);
    if (has_mig_enabled(report.device) && read_mig_instances(gpu, context.sysroot, report.device) &&
        report.device.partitions.empty()) {
      report.fault = nvml_fault(library, nvml::kNoPermission);
    }
    if (!report.device.readings.temperature_celsius) {
      if (const auto code = error_of_live_queries(gpu)) note(*code);
    }
  }
  if (gpu.needs_reset()) note(nvml::kNeedsReset);
  if (gpu.is_lost()) note(nvml::kGpuIsLost);

  // Only some commands go on from here, so no error of these queries may count for the verdict.
  if (context.needs.includes(need::kDetails | need::kAudit)) {
    read_details(gpu, report);
  } else if (context.needs.includes(need::kProcesses)) {
    read_load(gpu, report.device);
  }
  if (context.needs.includes(need::kProcesses)) {
    report.uses = read_nvml_processes(gpu, report.device);
    if (!report.uses) report.uses = read_mig_processes(gpu, report.device);
  }
  if (context.needs.includes(need::kHealth))
    report.device.nvidia->inforom_valid = is_inforom_valid(gpu, report.device, context);
  announce_device({});
  return report;
}

// A GPU that fails has no address. Asking by each address that is left tells which it is.
void place_failed_gpus(const Library& library, const Path& sysroot,
                       const std::vector<Opening>& openings, std::vector<NvmlGpu>& gpus) {
  const auto unplaced = [](const NvmlGpu& gpu) { return !gpu.device.pci; };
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
    Opening by_address;
    by_address.code = library.call(nvml::kHandleByAddress, name.c_str(), &by_address.handle);
    const auto match = std::ranges::find_if(gpus, [&](const NvmlGpu& gpu) {
      return unplaced(gpu) && openings[*gpu.device.nvidia->index].is_like(by_address);
    });
    if (match != gpus.end()) match->device.pci = Pci{.address = *address};
  }
}

}  // namespace

void probe_nvml(Progress<NvmlReport>& progress, const ProbeContext& context) {
  NvmlReport& report = progress.report;
  const Library library(in_driver_root("libnvidia-ml.so.1"));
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
  progress.publish();
  std::vector<Opening> openings(std::min<unsigned>(count, kMostDevices));
  for (unsigned index = 0; index < openings.size(); ++index) {
    Opening& opening = openings[index];
    opening.code = library.call(nvml::kHandleByIndex, index, &opening.handle);
    progress.append("/gpus", report.gpus, ask_gpu(library, index, opening, context));
  }
  place_failed_gpus(library, context.sysroot, openings, report.gpus);
}

}  // namespace gpuinv
