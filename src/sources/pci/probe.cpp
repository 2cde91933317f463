#include <fcntl.h>

#include "base/descriptor.h"
#include "base/find.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"
#include "scan/asker.h"
#include "scan/sysfs.h"
#include "sources/pci/details.h"
#include "sources/pci/source.h"

namespace gpuinv {
namespace {

OptionalText read_hex_id(const Path& file) {
  const OptionalText text = read_text(file);
  return text && text->starts_with("0x") ? driver_text(text->substr(2)) : std::nullopt;
}

// What shares a GPU's class or vendor without being one.
OptionalText role_of(const Pci& pci) {
  constexpr std::string_view kBmc[] = {"1a03", "102b", "19e5", "18ca"};
  constexpr std::string_view kEmulated[] = {"1234", "1013", "15ad", "1af4",
                                            "1b36", "1414", "80ee", "1d0f"};
  if (pci.class_code->starts_with("0680")) return "nvswitch";
  if (!pci.class_code->starts_with("03")) return std::nullopt;
  if (pci.vendor_id == "1414" && pci.device_id == "008e") return "wsl_adapter";
  if (contains(kBmc, pci.vendor_id)) return "bmc_video";
  if (contains(kEmulated, pci.vendor_id)) return "emulated_video";
  if (pci.vendor_id == "1002" && pci.device_id == "515e") return "bmc_video";  // The ES1000.
  return std::nullopt;
}

// From files that the kernel keeps in memory: reading them neither wakes nor asks the device.
std::optional<PciFunction> identify(const Path& folder, PciAddress address) {
  Pci pci{.address = address, .class_code = read_hex_id(folder / "class")};
  const std::string kind = pci.class_code.value_or("").substr(0, 4);
  if (!kind.starts_with("03") && kind != "1200" && kind != "0680" && kind != "0b40")
    return std::nullopt;
  pci.vendor_id = read_hex_id(folder / "vendor");
  const Vendor& vendor = vendor_with_id(pci.vendor_id);
  const bool is_gpu = kind.starts_with("03") || contains(vendor.gpu_classes, kind);
  const bool is_nvswitch = kind == "0680" && vendor.name == "nvidia";
  if (!is_gpu && !is_nvswitch && !contains(vendor.accelerator_classes, kind)) return std::nullopt;
  pci.device_id = read_hex_id(folder / "device");
  pci.subsystem_vendor_id = read_hex_id(folder / "subsystem_vendor");
  pci.subsystem_device_id = read_hex_id(folder / "subsystem_device");
  pci.revision = read_hex_id(folder / "revision");
  pci.driver = link_name(folder / "driver");
  pci.numa_node = read_count<int>(folder / "numa_node");
  if (pci.numa_node) pci.local_cpus = read_text(folder / "local_cpulist");  // Else it lists all.

  PciFunction function{.role = role_of(pci)};
  function.device.type = is_gpu ? DeviceType::gpu : DeviceType::accelerator;
  function.device.vendor = vendor_name(pci.vendor_id);
  function.device.pci = pci;
  function.asleep = read_text(folder / "power/runtime_status") == "suspended";
  function.physical_function = parse_pci_address(link_name(folder / "physfn").value_or(""));
  return function;
}

using SlotNames = std::map<OptionalText, std::string>;

SlotNames read_slots(const Path& slots) {
  SlotNames names;
  for (const std::string& name : list_folder(slots))
    names[read_text(slots / name / "address")] = name;
  return names;
}

// Firmware gives a slot the address of what is in it, less the function: the card's first bridge.
OptionalText find_slot(const SlotNames& names, const Path& folder) {
  std::error_code error;
  for (Path step = std::filesystem::canonical(folder, error);
       parse_pci_address(step.filename().string()); step = step.parent_path()) {
    const auto found = names.find(step.stem().string());
    if (found != names.end()) return driver_text(found->second);
  }
  return std::nullopt;
}

void find_device_files(const Path& sysroot, const Path& folder, PciFunction& function) {
  Device& device = function.device;
  const auto render_minors = numbered_entries(folder / "drm", "renderD");
  if (is_bound_to(device, "amdgpu")) {
    device.amd.emplace();
    if (!render_minors.empty()) device.amd->render_minor = render_minors.front();
  }
  if (!is_bound_to(device, "nvidia")) {
    for (const int minor : render_minors)
      device.device_files.push_back(fmt::format("/dev/dri/renderD{}", minor));
    for (const int minor : numbered_entries(folder / "accel", "accel")) {
      device.device_files.push_back(fmt::format("/dev/accel/accel{}", minor));
    }
  } else if (device.nvidia && device.nvidia->minor_number) {
    device.device_files.push_back(fmt::format("/dev/nvidia{}", *device.nvidia->minor_number));
  }
  if (!device.device_files.empty()) {
    function.access = access_to(sysroot / device.device_files.front().substr(1));
  }
}

// A device that has left the bus reads as all ones. So do a sleeping one and a virtual function.
std::optional<bool> is_responding(const Path& folder, const PciFunction& function) {
  if (function.physical_function) return std::nullopt;
  const Descriptor config(open((folder / "config").c_str(), O_RDONLY | O_CLOEXEC));
  std::array<unsigned char, 16> header{};
  if (read(config.get(), header.data(), header.size()) != std::ssize(header)) return std::nullopt;
  if (std::ranges::count(header, 0xff) != std::ssize(header)) return true;
  if (read_text(folder / "power/runtime_status") == "suspended") return std::nullopt;
  return false;
}

std::optional<int> intel_top_clock(const Path& folder) {
  auto clock = read_count<int>(folder / "tile0/gt0/freq0/rp0_freq");  // xe
  for (const int card : numbered_entries(folder / "drm", "card")) {   // i915
    fill(clock, read_count<int>(folder / fmt::format("drm/card{}/gt_RP0_freq_mhz", card)));
  }
  return clock;
}

void examine(const Path& sysroot, const Path& folder, PciFunction& function) {
  Device& device = function.device;
  if (!function.asleep) {
    function.responding = is_responding(folder, function);
    if (function.responding != false) read_pcie_link(folder, device);
    if (is_bound_to(device, "nvidia")) read_nvidia_procfs(sysroot, device);
  }
  find_device_files(sysroot, folder, function);
  read_pcie_errors(folder, device);
  if (device.amd && function.responding != false) read_amdgpu_identity(folder, device);
  if (function.asleep || function.responding == false) return;
  if (device.amd) read_amdgpu_state(folder, device);
  if (device.vendor == "intel") device.max_clock_mhz = intel_top_clock(folder);
}

void name_from_database(const Path& sysroot, std::vector<PciFunction>& functions) {
  std::optional<std::string>
      database;  // Over a megabyte, so read only for a device without a name.
  for (PciFunction& function : functions) {
    const Pci& pci = *function.device.pci;
    if (function.device.name || !pci.vendor_id || !pci.device_id) continue;
    for (const char* file : {"usr/share/misc/pci.ids", "usr/share/hwdata/pci.ids"}) {
      if (!database) database = read_bytes(sysroot / file);
    }
    if (!database) return;
    function.database_name = find_in_pci_ids(*database, *pci.vendor_id, *pci.device_id);
  }
}

}  // namespace

void probe_pci(Progress<PciReport>& progress, const ProbeContext& context) {
  const Path& sysroot = context.sysroot;
  PciReport& report = progress.report;
  const Path bus = sysroot / "sys/bus/pci/devices";
  announce("listing the PCI bus");
  for (const std::string& name : list_folder(bus)) {
    const auto address = parse_pci_address(name);
    if (auto function = address ? identify(bus / name, *address) : std::nullopt) {
      function->asleep = function->asleep && !context.wake;
      report.functions.push_back(std::move(*function));
    }
  }
  progress.publish();

  announce("reading /proc/driver/nvidia/version");
  report.nvidia_driver =
      parse_nvidia_version(read_bytes(sysroot / "proc/driver/nvidia/version").value_or(""));
  report.amdgpu_driver = read_text(sysroot / "sys/module/amdgpu/version");
  report.nvidia_control = access_to(sysroot / "dev/nvidiactl");
  progress.publish();
  announce("reading the PCI slots");
  const SlotNames slots = read_slots(sysroot / "sys/bus/pci/slots");
  for (std::size_t index = 0; index < report.functions.size(); ++index) {
    PciFunction& function = report.functions[index];
    if (function.role) continue;
    const std::string address = to_string(function.device.pci->address);
    announce("reading the files of " + address);
    function.device.pci->slot = find_slot(slots, bus / address);
    examine(sysroot, bus / address, function);
    progress.publish(fmt::format("/functions/{}", index), function);
  }
  announce("reading pci.ids");
  name_from_database(sysroot, report.functions);
  if (!is_there(bus)) throw ProbeStop(ProbeStatus::absent, "there is no /sys/bus/pci");
}

}  // namespace gpuinv
