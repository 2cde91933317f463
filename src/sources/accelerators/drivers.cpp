// What sysfs tells of the accelerators for which gpuinv asks no library.

#include "base/find.h"
#include "health/rule.h"
#include "inventory/vendors.h"
#include "sources/pci/details.h"

namespace gpuinv {
namespace {

// Whether it is a product of the vendor table, and bound to a driver through which it computes.
bool is_product_with_its_driver(const Device& device) {
  return product_of(*device.pci) != nullptr && device.pci->driver && !has_other_driver(device);
}

void read_ascend(const Path& folder, PciFunction& function) {
  if (const auto number = read_count<int>(folder / "dev_id"))
    function.device.device_files = {fmt::format("/dev/davinci{}", *number)};
}

// Clocks, power and the EEPROM (with the serial number) are not read, since they ask the firmware.
void read_gaudi(const Path& folder, PciFunction& function) {
  Device& device = function.device;
  device.vbios = read_text(folder / "cpucp_ver");
  for (const int minor : numbered_entries(folder / "accel", "accel_controlD"))
    device.device_files.push_back(fmt::format("/dev/accel/accel_controlD{}", minor));
  const OptionalText status = read_text(folder / "status");
  if (!status) return;
  const std::string word = to_lower(*status);
  // Every job ends with a reset "after device release", so that state is healthy.
  if (word == "operational" || word == "in reset after device release") {
    function.presence = Presence::answering;
    return;
  }
  const bool has_failed = word == "disabled" || word == "needs reset";
  function.presence = has_failed ? Presence::not_responding : Presence::unanswered;
  function.presence_detail = "its driver says: " + *status;
}

void read_intel(const Path& folder, PciFunction& function) {
  Device& device = function.device;
  device.max_clock_mhz = read_count<int>(folder / "tile0/gt0/freq0/rp0_freq");  // xe
  for (const int number : numbered_entries(folder / "drm", "card")) {           // i915
    const Path card = folder / fmt::format("drm/card{}", number);
    fill(device.max_clock_mhz, read_count<int>(card / "gt_RP0_freq_mhz"));
    // Only Intel's own build of i915 has this file.
    fill(device.memory_bytes, read_count<Bytes>(card / "lmem_total_bytes"));
  }
  read_hwmon(folder, device);
}

// A file is there only where the firmware reports its value.
void read_tenstorrent(const Path& folder, PciFunction& function) {
  const auto numbers = numbered_entries(folder / "tenstorrent", "tenstorrent!");
  if (numbers.empty()) return;
  const Path own = folder / fmt::format("tenstorrent/tenstorrent!{}", numbers.front());
  Device& device = function.device;
  device.device_files = {fmt::format("/dev/tenstorrent/{}", numbers.front())};
  device.serial = read_text(own / "tt_serial");
  device.vbios = read_text(own / "tt_fw_bundle_ver");
  if (const OptionalText card = read_text(own / "tt_card_type"); card && card != "unknown")
    device.name = "Tenstorrent " + *card;
  if (device.serial || device.vbios) function.presence = Presence::answering;
}

// Up to v4 it has a driver of its own. Later ones are opened through VFIO.
void read_tpu(const Path& folder, PciFunction& function) {
  std::vector<std::string>& files = function.device.device_files;
  files.clear();
  for (const int minor : numbered_entries(folder / "accel", "accel"))
    files.push_back(fmt::format("/dev/accel{}", minor));
  if (!is_bound_to(function.device, "vfio-pci")) return;
  Pci part = *function.device.pci;
  do {
    const auto group = link_name(folder.parent_path() / to_string(part.address) / "iommu_group");
    if (parse_count<int>(group) && !contains(files, "/dev/vfio/" + *group))
      files.push_back("/dev/vfio/" + *group);
  } while (++part.address.function < 8 && is_further_function(part));
}

constexpr FindingKind kChipErrors{
    "chip_errors", Severity::critical, Effect::none,
    "Reload the driver or reboot. If the errors return, have the machine replaced.", Basis::stated};

// /dev/PREFIXn, for a vendor whose files say no more.
std::vector<UnmatchedChip> chips_in_dev(const Path& sysroot, std::string_view vendor,
                                        std::string_view prefix) {
  std::vector<UnmatchedChip> chips;
  for (const int number : numbered_entries(sysroot / "dev", prefix))
    chips.push_back({std::string(vendor), fmt::format("/dev/{}{}", prefix, number)});
  return chips;
}

// These folders have no link to a PCI device, and their numbers are not in the order of the bus.
std::vector<UnmatchedChip> read_neuron(const Path& sysroot) {
  const Path all = sysroot / "sys/devices/virtual/neuron_device";
  std::vector<UnmatchedChip> chips;
  for (const int number : numbered_entries(all, "neuron")) {
    const std::string name = fmt::format("neuron{}", number);
    UnmatchedChip& chip = chips.emplace_back(
        UnmatchedChip{"amazon", "/dev/" + name, read_text(all / name / "info/serial_number")});
    for (const char* file : {"mem_ecc_uncorrected", "sram_ecc_uncorrected"}) {
      if (const auto count = read_count<std::uint32_t>(all / name / "stats/hardware" / file))
        chip.uncorrected_errors = chip.uncorrected_errors.value_or(0) + *count;
    }
  }
  return chips.empty() ? chips_in_dev(sysroot, "amazon", "neuron") : chips;
}

// With one chip on the bus and one in the driver, there is no doubt.
void place_chips(std::string_view vendor, const Path& sysroot, PciReport& report,
                 std::vector<UnmatchedChip> (*read)(const Path&)) {
  std::vector<Device*> devices;
  for (PciFunction& function : report.functions) {
    Device& device = function.device;
    if (device.vendor != vendor || !is_product_with_its_driver(device)) continue;
    if (!device.device_files.empty()) return;
    devices.push_back(&device);
  }
  if (devices.empty()) return;
  const std::vector<UnmatchedChip> chips = read(sysroot);
  if (devices.size() == 1 && chips.size() == 1) {
    devices[0]->device_files = {chips[0].device_file};
    devices[0]->serial = chips[0].serial;
    devices[0]->readings.uncorrected_errors = chips[0].uncorrected_errors;
  } else {
    report.unmatched_chips.insert(report.unmatched_chips.end(), chips.begin(), chips.end());
  }
}

void check_unmatched_chips(const Inventory& inventory, Findings& findings) {
  for (const UnmatchedChip& chip : inventory.unmatched_chips) {
    if (chip.uncorrected_errors.value_or(0) == 0) continue;
    findings.add(kChipErrors, nullptr,
                 fmt::format("{} has had {}", chip.device_file,
                             count_of(*chip.uncorrected_errors, "uncorrected memory error")));
  }
}

}  // namespace

// A TPU7x has a function for each of its two chiplets.
bool is_further_function(const Pci& pci) {
  return pci.vendor_id == "1ae0" && pci.device_id == "0076" && pci.address.function != 0;
}

void examine_accelerator(const Path& folder, PciFunction& function) {
  const OptionalText& vendor = function.device.vendor;
  if (vendor == "intel") read_intel(folder, function);
  if (!is_product_with_its_driver(function.device)) return;
  if (vendor == "google") read_tpu(folder, function);
  if (vendor == "habana") read_gaudi(folder, function);
  if (vendor == "huawei") read_ascend(folder, function);
  if (vendor == "tenstorrent") read_tenstorrent(folder, function);
}

const HealthRule kUnmatchedChipsRule{check_unmatched_chips, {&kChipErrors}};

void find_unmatched_chips(const Path& sysroot, PciReport& report) {
  place_chips("amazon", sysroot, report, read_neuron);
  place_chips("huawei", sysroot, report,
              [](const Path& root) { return chips_in_dev(root, "huawei", "davinci"); });
}

}  // namespace gpuinv
