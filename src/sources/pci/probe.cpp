#include <fcntl.h>

#include "base/files.h"
#include "base/find.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"
#include "scan/asker.h"
#include "scan/sysfs.h"
#include "sources/pci/details.h"
#include "sources/pci/place.h"
#include "sources/pci/source.h"

namespace gpuinv {
namespace {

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
  const std::string kind = read_hex_id(folder / "class").value_or("").substr(0, 4);
  if (kind.empty() || (kind.starts_with("06") && kind != "0680")) return std::nullopt;
  const Vendor& vendor = vendor_with_id(read_hex_id(folder / "vendor"));
  const bool is_gpu = kind.starts_with("03") || contains(vendor.gpu_classes, kind);
  const bool is_nvswitch = kind == "0680" && vendor.name == "nvidia";
  const bool has_the_class = is_gpu || is_nvswitch || contains(vendor.accelerator_classes, kind);
  // A Trainium is a "system peripheral", and a TPU has no class at all.
  if (!has_the_class && (vendor.products.empty() || !find_by(vendor.products, &Product::device_id,
                                                             read_hex_id(folder / "device")))) {
    return std::nullopt;
  }
  const Pci pci = read_pci_identity(folder, address);
  if (!pci.class_code || is_further_function(pci)) return std::nullopt;

  PciFunction function{.role = role_of(pci)};
  function.device.type = is_gpu ? DeviceType::gpu : DeviceType::accelerator;
  function.device.vendor = vendor_name(pci.vendor_id);
  function.device.pci = pci;
  function.asleep = read_text(folder / "power/runtime_status") == "suspended";
  function.physical_function = parse_pci_address(link_name(folder / "physfn").value_or(""));
  return function;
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

// The file is missing where firmware handles AER itself, and in most guests.
std::optional<std::uint32_t> fatal_errors_of(const Path& folder) {
  const auto lines = read_lines(folder / "aer_dev_fatal");
  return parse_count<std::uint32_t>(value_of(lines, "TOTAL_ERR_FATAL", ' '));
}

void read_pcie_errors(const Path& folder, Device& device) {
  Readings& readings = device.readings;
  readings.pcie_fatal_errors = fatal_errors_of(folder);
  for (const PciBridge& port : device.pci->path) {
    if (const auto errors = fatal_errors_of(folder.parent_path() / to_string(port.address)))
      readings.pcie_fatal_errors_above = readings.pcie_fatal_errors_above.value_or(0) + *errors;
  }
}

void examine(const Path& sysroot, const Path& folder, PciFunction& function) {
  Device& device = function.device;
  if (!function.asleep) {
    function.responding = is_responding(folder, function);
    if (function.responding != false)
      device.readings.pcie_generation = read_pcie_links(folder, *device.pci);
    const Path procfs = sysroot / "proc/driver/nvidia/gpus" / to_string(device.pci->address);
    if (is_bound_to(device, "nvidia"))
      take_nvidia_information(read_lines(procfs / "information"), device);
  }
  find_device_files(sysroot, folder, function);
  read_pcie_errors(folder, device);
  if (device.amd && function.responding != false) read_amdgpu_identity(folder, device);
  if (function.asleep || function.responding == false) return;
  if (device.amd) read_amdgpu_state(sysroot, folder, device);
  examine_accelerator(folder, function);
}

void name_from_database(const Path& sysroot, std::vector<PciFunction>& functions) {
  PciNames names(sysroot);
  for (PciFunction& function : functions) {
    const Pci& pci = *function.device.pci;
    if (function.device.name) continue;
    // pci.ids calls all that Amazon makes a NeuronDevice, and often lacks the newest chips.
    const Product* product = product_of(pci);
    const bool is_by_id_alone =
        !pci.class_code->starts_with("03") && !pci.class_code->starts_with("12");
    if (product == nullptr || !is_by_id_alone) function.database_name = names.name_of(pci);
    if (product != nullptr) fill(function.database_name, product->name);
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
  const PciSlots slots(sysroot);
  for (std::size_t index = 0; index < report.functions.size(); ++index) {
    PciFunction& function = report.functions[index];
    if (function.role) continue;
    const std::string address = to_string(function.device.pci->address);
    announce("reading the files of " + address);
    Pci& pci = *function.device.pci;
    read_pci_path(bus / address, pci);
    pci.slot = slots.slot_of(pci);
    examine(sysroot, bus / address, function);
    if (!function.asleep && context.needs.includes(need::kAdapters))
      read_redirections(bus / address, pci);
    progress.publish(fmt::format("/functions/{}", index), function);
  }
  read_amdgpu_metrics(bus, report.functions);
  announce("reading the accelerators' own files");
  find_unmatched_chips(sysroot, report);
  announce("reading pci.ids");
  name_from_database(sysroot, report.functions);
  if (!is_there(bus)) throw ProbeStop(ProbeStatus::absent, "there is no /sys/bus/pci");
}

}  // namespace gpuinv
