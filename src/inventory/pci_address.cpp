#include "inventory/pci_address.h"

#include <fmt/core.h>

#include "base/text.h"

namespace gpuinv {

std::optional<PciAddress> parse_pci_address(std::string_view text) {
  constexpr std::size_t kTailSize = std::string_view(":bb:dd.f").size();
  if (text.size() <= kTailSize) return std::nullopt;
  const auto tail = text.substr(text.size() - kTailSize);
  if (tail[0] != ':' || tail[3] != ':' || tail[6] != '.') return std::nullopt;
  const auto domain = parse_number<std::uint32_t>(text.substr(0, text.size() - kTailSize), 16);
  const auto bus = parse_number<std::uint8_t>(tail.substr(1, 2), 16);
  const auto device = parse_number<std::uint8_t>(tail.substr(4, 2), 16);
  const auto function = parse_number<std::uint8_t>(tail.substr(7), 8);
  if (!domain || !bus || !device || !function) return std::nullopt;
  return PciAddress{*domain, *bus, *device, *function};
}

std::optional<PciAddress> parse_typed_address(const std::string& text) {
  const auto address = parse_pci_address(text);
  return address ? address : parse_pci_address("0:" + text);
}

bool is_same_card(std::optional<PciAddress> one, std::optional<PciAddress> other) {
  if (!one || !other) return false;
  other->function = one->function;
  return one == other;
}

std::string to_string(const PciAddress& address) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", address.domain, address.bus, address.device,
                     address.function);
}

}  // namespace gpuinv
