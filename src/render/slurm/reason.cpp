#include "render/slurm/reason.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "health/remedy.h"
#include "health/verdict.h"
#include "inventory/queries.h"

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

// "Xid 79", where the finding is one of the kernel log.
OptionalText xid_of(const Finding& finding) {
  const std::string& message = finding.message;
  const auto colon = message.find(": ");
  if (colon == std::string::npos ||
      !(message.starts_with("Xid ") || message.starts_with("SXid "))) {
    return std::nullopt;
  }
  return message.substr(0, colon);
}

// A card that is lost says only that it is lost. The log may say why.
std::string xid_behind(const Finding& symptom, const Inventory& inventory) {
  for (const Finding& finding : inventory.findings) {
    if (finding.severity != Severity::critical || finding.device != symptom.device) continue;
    if (const OptionalText xid = xid_of(finding)) return ", after " + *xid;
  }
  return "";
}

std::string describe_for_reason(const FindingGroup& group, const Inventory& inventory) {
  const Finding& finding = *group.finding;
  if (const OptionalText xid = xid_of(finding)) {
    return as_reason(fmt::format("{}{} {}{}", short_place(group), *xid, subject_of(group),
                                 finding.message.substr(xid->size())));
  }
  return as_reason(
             fmt::format("{}{}: {}", short_place(group), subject_of(group), finding.message)) +
         xid_behind(finding, inventory);
}

}  // namespace

std::optional<DrainCause> drain_cause(const Inventory& inventory) {
  auto groups = group_findings(inventory, inventory.findings);
  std::erase_if(groups, [](auto& group) { return group.finding->severity != Severity::critical; });
  if (groups.empty()) return std::nullopt;
  // A card that must be replaced comes first, and a fault of the software last.
  const FindingGroup& first = *std::ranges::min_element(groups, {}, [&](const FindingGroup& group) {
    return std::pair(remedy_for(*group.finding, inventory) != Remedy::replace,
                     group.finding->blame == Blame::software);
  });
  std::string text = describe_for_reason(first, inventory);
  if (const Device* gpu = find_device(inventory, first.finding->device.value_or(""));
      gpu != nullptr && gpu->location) {
    text += ", at " + as_reason(describe(*gpu->location));
  }
  if (groups.size() > 1)
    text += fmt::format(" (+{})", count_of(groups.size() - 1, "other finding"));
  const bool is_software = first.finding->blame == Blame::software;
  // A fault of the software passes, so it is no evidence for a drain that would outlast it.
  const bool is_inferred = std::ranges::all_of(inventory.findings, [&](const Finding& finding) {
    return finding.severity != Severity::critical || finding.basis == Basis::inferred ||
           (finding.blame == Blame::software && !is_software);
  });
  return DrainCause{std::move(text), is_software, is_inferred};
}

OptionalText drain_reason(const Inventory& inventory) {
  const auto cause = drain_cause(inventory);
  if (!cause) return std::nullopt;
  return cause->text + std::string(drain_mark(cause->is_software));
}

}  // namespace gpuinv
