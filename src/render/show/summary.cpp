#include "base/text.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"
#include "render/show/sections.h"
#include "render/show/show.h"

namespace gpuinv {
namespace {

// The parts of one row, of which those that are not known are left out.
class KnownParts {
 public:
  template <class T>
  KnownParts& add(const std::optional<T>& value, std::string_view before = "",
                  std::string_view after = "") {
    if (value) parts_.push_back(fmt::format("{}{}{}", before, *value, after));
    return *this;
  }

  KnownParts& size(std::optional<Bytes> size, std::string_view after = "") {
    return add(size ? OptionalText(format_size(*size)) : std::nullopt, "", after);
  }

  OptionalText text() const {
    return parts_.empty() ? std::nullopt : OptionalText(join(parts_, ", "));
  }

 private:
  std::vector<std::string> parts_;
};

void summarise_device(const Inventory& inventory, const Device& device, Sheet& sheet) {
  const Readings& now = device.readings;
  sheet.row("State", name_of(device.state));
  sheet.row("Id", device.id);
  sheet.optional_row("Serial number", device.serial);
  if (const auto& pci = device.pci) {
    sheet.optional_row("PCI", KnownParts()
                                  .add(OptionalText(place_of(device)))
                                  .add(pci->slot, "slot ")
                                  .add(pci->link.width, "x")
                                  .add(pci->numa_node, "NUMA node ")
                                  .text());
  }
  if (!device.device_files.empty()) sheet.list("Device files", device.device_files);
  sheet.optional_row("Driver", driver_version_of(inventory.software, device));
  sheet.optional_row("VBIOS", device.vbios);
  sheet.optional_row("Chip", KnownParts()
                                 .add(device.architecture)
                                 .add(compute_capability(device), "compute capability ")
                                 .add(device.compute_units, "", " compute units")
                                 .text());
  sheet.optional_row(
      "Memory",
      KnownParts().size(device.memory_bytes).size(now.memory_used_bytes, " in use").text());
  show_mode("ECC", device.ecc, sheet);
  sheet.optional_row("Active NVLinks", nvlinks_up(device));
  std::vector<std::string> profiles;
  profiles.reserve(device.partitions.size());
  for (const Partition& part : device.partitions)
    profiles.push_back(part.profile.value_or(part.id));
  if (!profiles.empty()) sheet.list("Partitions", profiles);
  sheet.optional_row("Temperature", now.temperature_celsius, " C");
  sheet.optional_row("Power", KnownParts()
                                  .add(now.power_watts, "", " W")
                                  .add(device.power_limit_watts, "at most ", " W")
                                  .text());
  for (const Finding& finding : inventory.findings) {
    if (finding.device == device.id)
      sheet.row(name_of(finding.severity), finding.code.text + ": " + finding.message);
  }
}

}  // namespace

std::string render_summary(const Inventory& inventory, std::optional<std::size_t> position) {
  constexpr std::size_t kLabelWidth = 18;
  Sheet sheet(kLabelWidth);
  for (std::size_t at = 0; at < inventory.devices.size(); ++at) {
    if (position.value_or(at) != at) continue;
    const Device& device = inventory.devices[at];
    sheet.title(fmt::format("Device {}: {}", at, device.name.value_or(device.id)));
    summarise_device(inventory, device, sheet);
  }
  return sheet.text();
}

}  // namespace gpuinv
