#include "render/verdict.h"

#include <fmt/core.h>

#include "base/find.h"
#include "base/text.h"
#include "inventory/queries.h"
#include "render/columns.h"

namespace gpuinv {
namespace {

struct FindingGroup {
  const Finding* finding;
  std::vector<std::string> places;
};

std::vector<FindingGroup> group_findings(const Inventory& inventory) {
  std::map<std::string_view, const Device*> devices;
  for (const Device& device : inventory.devices) devices.emplace(device.id, &device);
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> positions;
  std::vector<FindingGroup> groups;
  for (const Finding& finding : inventory.findings) {
    const auto [entry, is_new] =
        positions.try_emplace({finding.code, finding.message}, groups.size());
    if (is_new) groups.push_back({&finding});
    if (!finding.device) continue;
    const auto device = devices.find(*finding.device);
    groups[entry->second].places.push_back(device != devices.end() ? place_of(*device->second)
                                                                   : *finding.device);
  }
  std::ranges::stable_sort(groups, std::greater(),
                           [](auto& group) { return group.finding->severity; });
  return groups;
}

// Nagios takes what follows a bar for performance data, and scontrol loses double quotes.
std::string as_reason(std::string_view text) {
  constexpr std::size_t kLongest = 240;
  std::string reason = one_line(text);
  std::ranges::replace(reason, '|', '/');
  std::ranges::replace(reason, '"', '\'');
  return reason.size() <= kLongest ? reason : valid_utf8(reason.substr(0, kLongest)) + "...";
}

// Why the GPUs' health is not known, as while paused. Leaving one asleep is a choice, not that.
OptionalText why_unknown(const Inventory& inventory) {
  const Probe* bus = find_probe(inventory, "pci");
  if (bus != nullptr && has_broken(*bus)) return describe(*bus);
  const Device* silent = find_by(inventory.devices, &Device::presence, Presence::unanswered);
  if (silent == nullptr) return std::nullopt;
  const bool sibling_sleeps = std::ranges::any_of(inventory.devices, [&](const Device& device) {
    return device.presence == Presence::asleep && device.vendor == silent->vendor;
  });
  if (sibling_sleeps) return std::nullopt;
  return fmt::format("{}: {}", place_of(*silent), silent->presence_detail.value_or("no answer"));
}

}  // namespace

Verdict verdict_on(const Inventory& inventory) {
  auto groups = group_findings(inventory);
  std::erase_if(groups, [](auto& group) { return group.finding->severity == Severity::info; });
  const bool critical = !groups.empty() && groups.front().finding->severity == Severity::critical;
  if (const OptionalText why = why_unknown(inventory); why && !critical) {
    return {NodeStatus::unknown, as_reason("UNKNOWN: " + *why)};
  }
  if (groups.empty()) {
    const auto gpus = std::ranges::count(inventory.devices, DeviceType::gpu, &Device::type);
    return {NodeStatus::ok,
            gpus == 0 ? "OK: no GPU" : "OK: " + count_of(gpus, "GPU") + ", no fault found"};
  }
  const auto& [worst, places] = groups.front();
  std::string subject = worst->code;
  if (!places.empty()) subject += " " + places.front();
  if (places.size() > 1) subject += fmt::format(" and {} more", places.size() - 1);
  return {
      critical ? NodeStatus::critical : NodeStatus::warning,
      as_reason(
          fmt::format("{}: {}: {}", critical ? "CRITICAL" : "WARNING", subject, worst->message)) +
          (groups.size() > 1 ? fmt::format(" (+{})", count_of(groups.size() - 1, "other finding"))
                             : "")};
}

std::string render_findings(const Inventory& inventory, bool with_advice) {
  constexpr std::size_t kIndent = 10;
  std::string text;
  for (const auto& [finding, places] : group_findings(inventory)) {
    const std::string where = places.empty() ? "" : " " + join(places, ", ");
    text += fmt::format("{:<{}}{}\n", name_of(finding->severity), kIndent,
                        wrap(finding->code + where + ": " + finding->message, kIndent));
    if (with_advice && finding->advice)
      text += std::string(kIndent, ' ') + wrap(*finding->advice, kIndent) + '\n';
  }
  return text.empty() ? text : '\n' + text;
}

}  // namespace gpuinv
