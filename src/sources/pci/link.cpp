// The PCIe links between a card and the processor, and the ports on the way.

#include <endian.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/find.h"
#include "scan/sysfs.h"
#include "sources/pci/place.h"

namespace gpuinv {
namespace {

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

LinkEnd read_link_end(const Path& folder, bool is_the_lower) {
  const auto width = [&](const char* file) {
    return as_link_width(read_count<int>(folder / file));
  };
  return {.address = parse_pci_address(folder.filename().string()).value_or(PciAddress{}),
          .width = is_the_lower ? width("current_link_width") : std::nullopt,
          .max_width = width("max_link_width"),
          .max_generation = generation_at_speed(read_text(folder / "max_link_speed").value_or(""))};
}

PcieLink link_between_ends(const LinkEnd& lower, const LinkEnd& port) {
  return {.width = lower.width,
          .max_width = std::min(lower.max_width, port.max_width),  // Unknown if either is.
          .card_max_width = lower.max_width,
          .slot_max_width = port.max_width,
          .card_max_generation = lower.max_generation,
          .slot_max_generation = port.max_generation};
}

// Compares links by the generation that they can reach, since a GPU's drops at idle. Each
// generation doubles a lane's rate.
void note_if_narrowest(const PciAddress& lower, const PcieLink& link, Pci& pci) {
  if (!link.width) return;
  const NarrowestLink own{lower, *link.width,
                          std::min(link.card_max_generation, link.slot_max_generation)};
  const auto& least = pci.narrowest_link;
  const bool by_generation = least && least->generation && own.generation;
  if (!least || (by_generation ? own.width << *own.generation < least->width << *least->generation
                               : own.width < least->width)) {
    pci.narrowest_link = own;
  }
}

// Every word is a transaction on the bus, so this follows the list of extended capabilities rather
// than read all 4 KiB. For other users than root the file ends before that list.
std::optional<bool> is_redirecting(const Path& port) {
  constexpr std::uint32_t kFirstExtended = 0x100;
  constexpr std::uint32_t kAcsId = 0x000d;
  constexpr std::uint32_t kRedirectBits = 0x2c;  // Requests, completions, and egress control.
  constexpr int kMostCapabilities = 480;         // No more fit, so a longer list is a loop.
  const Descriptor config(open((port / "config").c_str(), O_RDONLY | O_CLOEXEC));
  const auto word_at = [&](std::uint32_t offset) -> std::optional<std::uint32_t> {
    std::uint32_t word = 0;
    if (pread(config.get(), &word, sizeof word, offset) != sizeof word || word == ~0U)
      return std::nullopt;
    return le32toh(word);
  };
  std::uint32_t offset = kFirstExtended;
  for (int count = 0; count < kMostCapabilities; ++count) {
    const auto header = word_at(offset);
    if (!header) break;
    if ((*header & 0xffff) == kAcsId) {
      const auto registers = word_at(offset + 4);  // ACS's capability and control registers.
      return registers ? std::optional((*registers >> 16 & kRedirectBits) != 0) : std::nullopt;
    }
    offset = *header >> 20 & 0xffc;
    if (offset < kFirstExtended) return false;
  }
  return std::nullopt;
}

}  // namespace

std::optional<int> generation_at_speed(std::string_view speed) {
  constexpr std::string_view kSpeeds[] = {"2", "5", "8", "16", "32", "64", "128"};
  const auto* found = std::ranges::find(kSpeeds, speed.substr(0, speed.find_first_of(". G")));
  if (found == std::end(kSpeeds)) return std::nullopt;
  return static_cast<int>(found - kSpeeds) + 1;
}

std::optional<int> as_link_width(std::optional<int> lanes) {
  return lanes >= 1 && lanes <= 32 ? lanes : std::nullopt;
}

void take_pcie_links(const std::vector<LinkEnd>& chain, Pci& pci) {
  pci.link = link_between_ends(chain[0], chain.size() > 1 ? chain[1] : LinkEnd{});
  note_if_narrowest(chain[0].address, pci.link, pci);
  for (std::size_t upstream = 2; upstream + 1 < chain.size(); upstream += 2) {
    const PcieLink link = link_between_ends(chain[upstream], chain[upstream + 1]);
    note_if_narrowest(chain[upstream].address, link, pci);
    if (PciBridge* bridge = find_by(pci.path, &PciBridge::address, chain[upstream].address)) {
      bridge->width = link.width;
      bridge->max_width = link.max_width;
    }
  }
}

std::optional<int> read_pcie_links(const Path& folder, Pci& pci) {
  std::error_code error;
  const Path card = top_of_card(std::filesystem::canonical(folder, error), pci.vendor_id);
  if (error) return std::nullopt;
  std::vector<LinkEnd> chain{read_link_end(card, true)};
  if (!is_pci_function(card)) chain[0].address = pci.address;
  for (Path above = card.parent_path(); is_pci_function(above); above = above.parent_path())
    chain.push_back(read_link_end(above, chain.size() % 2 == 0));
  take_pcie_links(chain, pci);
  return generation_at_speed(read_text(card / "current_link_speed").value_or(""));
}

void read_redirections(const Path& folder, Pci& pci) {
  std::error_code error;
  Path bridge = std::filesystem::canonical(folder, error);
  for (std::size_t level = pci.path.size(); level-- > 1 && !error;) {
    bridge = bridge.parent_path();
    if (level % 2 == 0) pci.path[level].redirects = is_redirecting(bridge);
  }
}

}  // namespace gpuinv
