#include "render/slurm/reason.h"

#include <fmt/core.h>

#include "base/text.h"
#include "health/verdict.h"

namespace gpuinv {
namespace {

// As lspci -s takes it: "3a:00", or "9:01:00" in another domain. A card that has gone is no device,
// and only the message has its address.
std::string short_place(const FindingGroup& group) {
  for (const std::string& word :
       group.places.empty() ? split(group.finding->message, " ,") : group.places) {
    if (const auto address = parse_pci_address(word)) {
      const std::string domain = address->domain != 0 ? fmt::format("{:x}:", address->domain) : "";
      return fmt::format("{}{:02x}:{:02x} ", domain, address->bus, address->device);
    }
  }
  return "";
}

bool is_mended_by_software(const FindingGroup& group) {
  return group.finding->blame == Blame::software;
}

}  // namespace

OptionalText drain_reason(const Inventory& inventory) {
  auto groups = group_findings(inventory, inventory.findings);
  std::erase_if(groups, [](auto& group) { return group.finding->severity != Severity::critical; });
  if (groups.empty()) return std::nullopt;
  std::stable_partition(groups.begin(), groups.end(), std::not_fn(is_mended_by_software));
  const FindingGroup& first = groups.front();
  std::string message = first.finding->message;
  std::string head = short_place(first);
  if (const auto colon = message.find(": ");
      colon != std::string::npos && (message.starts_with("Xid ") || message.starts_with("SXid "))) {
    head += message.substr(0, colon) + ' ';
    message.erase(0, colon + 2);
  }
  return fmt::format(
      "{}{} [gpuinv{}]", as_reason(fmt::format("{}{}: {}", head, subject_of(first), message)),
      groups.size() > 1 ? fmt::format(" (+{})", count_of(groups.size() - 1, "other finding")) : "",
      is_mended_by_software(first) ? ": software" : "");
}

}  // namespace gpuinv
