#include "base/find.h"
#include "scan/sysfs.h"
#include "sources/pci/details.h"

namespace gpuinv {
namespace {

std::optional<int> read_generation(const Path& file) {
  constexpr std::string_view kSpeeds[] = {"2", "5", "8", "16", "32", "64", "128"};
  const std::string text = read_text(file).value_or("");  // "16.0 GT/s PCIe", "8 GT/s", "Unknown".
  const auto* found = std::ranges::find(kSpeeds, text.substr(0, text.find_first_of(". ")));
  if (found == std::end(kSpeeds)) return std::nullopt;
  return static_cast<int>(found - kSpeeds) + 1;
}

// Integrated GPUs give 0, and devices that do not answer 63 or 255.
std::optional<int> read_width(const Path& file) {
  const auto width = read_count<int>(file);
  return width >= 1 && width <= 32 ? width : std::nullopt;
}

bool is_pci_function(const Path& folder) {
  return parse_pci_address(folder.filename().string()).has_value();
}

// AMD's and Intel's cards carry a PCIe switch of their own, and the GPU's files describe the link
// to that. The card begins at the switch's upstream port.
Path top_of_card(Path folder, const OptionalText& vendor_id) {
  if (vendor_id != "1002" && vendor_id != "8086") return folder;
  const auto is_own = [&](const Path& bridge) {
    if (!is_pci_function(bridge)) return false;
    const OptionalText maker = read_text(bridge / "vendor");
    // An Instinct's has the vendor id of AMD's processors, which their chipsets have too.
    constexpr std::string_view kInstinctSwitches[] = {"0x14c7", "0x1500"};
    const auto is_instincts = [&](const Path& port) {
      return contains(kInstinctSwitches, read_text(port / "device"));
    };
    return maker == "0x" + *vendor_id ||
           (maker == "0x1022" && vendor_id == "1002" &&
            (is_instincts(bridge) || is_instincts(bridge.parent_path())));
  };
  for (Path upstream = folder.parent_path().parent_path();
       is_own(folder.parent_path()) && is_own(upstream) && is_pci_function(upstream.parent_path());
       upstream = folder.parent_path().parent_path()) {
    folder = upstream;
  }
  return folder;
}

}  // namespace

void read_pcie_link(const Path& folder, Device& device) {
  std::error_code error;
  const Path card = top_of_card(std::filesystem::canonical(folder, error), device.pci->vendor_id);
  if (error) return;
  PcieLink& link = device.pci->link;
  link.width = read_width(card / "current_link_width");
  link.card_max_width = read_width(card / "max_link_width");
  link.card_max_generation = read_generation(card / "max_link_speed");
  device.readings.pcie_generation = read_generation(card / "current_link_speed");
  if (const Path port = card.parent_path(); is_pci_function(port)) {
    link.slot_max_width = read_width(port / "max_link_width");
    link.slot_max_generation = read_generation(port / "max_link_speed");
    link.max_width = std::min(link.card_max_width, link.slot_max_width);  // Unknown if either is.
  }
}

}  // namespace gpuinv
