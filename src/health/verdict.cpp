#include "health/verdict.h"

#include <fmt/core.h>

#include "base/find.h"
#include "base/text.h"
#include "health/policy.h"
#include "inventory/queries.h"

namespace gpuinv {
namespace {

std::vector<const Device*> gpus_for_jobs(const Inventory& inventory) {
  std::vector<const Device*> gpus;
  for (const Device& device : inventory.devices) {
    if (device.type != DeviceType::cpu && !is_set_aside(device)) gpus.push_back(&device);
  }
  return gpus;
}

// Why the GPUs' health is not known, as during a pause. A GPU left asleep is no such reason.
OptionalText why_unknown(const Inventory& inventory) {
  if (auto cause = why_broken(inventory, kPciProbe)) return cause;
  if (auto cause = why_list_is_partial(inventory); cause && !is_dump(inventory)) return cause;
  if (const Probe* cut_short = find_by(inventory.probes, &Probe::status, ProbeStatus::unfinished)) {
    return describe(*cut_short);
  }
  const auto gpus = gpus_for_jobs(inventory);
  for (const Device* gpu : gpus) {
    const bool sibling_sleeps = std::ranges::any_of(inventory.devices, [&](const Device& other) {
      return other.presence == Presence::asleep && other.vendor == gpu->vendor;
    });
    if (gpu->presence == Presence::unanswered && !sibling_sleeps) {
      return fmt::format("{}: {}", place_of(*gpu), gpu->presence_detail.value_or("no answer"));
    }
  }
  const auto has = [&](Presence presence) { return find_by(gpus, &Device::presence, presence); };
  if (const auto* hidden = has(Presence::hidden);
      hidden != nullptr && has(Presence::answering) == nullptr) {
    return "no GPU could be asked: " + (*hidden)->presence_detail.value_or("they are hidden");
  }
  return std::nullopt;
}

std::vector<FindingGroup> faults_among(const Inventory& inventory,
                                       const std::vector<Finding>& findings) {
  auto groups = group_findings(inventory, findings);
  std::erase_if(groups, [](auto& group) { return group.finding->severity == Severity::info; });
  return groups;
}

// "OK" must not claim more than was looked at.
std::string all_is_well(const Inventory& inventory) {
  const auto gpus = std::ranges::count(inventory.devices, DeviceType::gpu, &Device::type);
  const auto others = std::ranges::count(inventory.devices, DeviceType::accelerator, &Device::type);
  std::string text = "OK: no GPU";
  if (gpus + others > 0)
    text = "OK: " + (gpus > 0 ? count_of(gpus, "GPU") : count_of(others, "accelerator"));
  std::vector<std::string> ignored;
  for (const FindingGroup& group : faults_among(inventory, inventory.ignored_findings)) {
    ignored.push_back(subject_of(group));
  }
  // A GPU that cannot work stays unavailable, even if its finding is ignored.
  const auto failed = std::ranges::count_if(inventory.devices, has_failed);
  if (failed > 0) text += fmt::format(", {} unavailable", failed);
  if (gpus > 0 && failed == 0 && ignored.empty()) text += ", no fault found";
  if (!ignored.empty()) text += "; ignored: " + join(ignored, ", ");
  if (std::ranges::any_of(inventory.findings, says_no_profile_applies))
    text += "; no profile applies";
  const auto asked_for = gpus_for_jobs(inventory);
  for (const Presence presence : {Presence::asleep, Presence::hidden, Presence::unanswered}) {
    if (const auto count = std::ranges::count(asked_for, presence, &Device::presence)) {
      text += fmt::format("; {} {}, not asked", count,
                          presence == Presence::unanswered ? "more" : name_of(presence));
    }
  }
  return text;
}

// A user who may not read the kernel log still learns its faults from an agent's memory.
std::string what_was_not_seen(const Inventory& inventory) {
  if (const Probe* dump = find_probe(inventory, kDumpProbe); dump != nullptr && dump->detail)
    return "; " + *dump->detail;
  const Probe* log = find_probe(inventory, kKernelLogProbe);
  const bool is_remembered =
      probe_is_ok(inventory, kHistoryProbe) && !find_probe(inventory, kHistoryProbe)->detail;
  return log != nullptr && log->status != ProbeStatus::ok && !is_remembered &&
                 !inventory.devices.empty()
             ? "; kernel log not read"
             : "";
}

}  // namespace

// Nagios takes what follows a bar for performance data, and scontrol loses double quotes.
std::string as_reason(std::string_view text) {
  constexpr std::size_t kLongest = 240;
  std::string reason = one_line(text);
  std::ranges::replace(reason, '|', '/');
  std::ranges::replace(reason, '"', '\'');
  return reason.size() <= kLongest ? reason : valid_utf8(reason.substr(0, kLongest)) + "...";
}

std::string subject_of(const FindingGroup& group) {
  std::string subject = group.finding->code.text;
  if (!group.places.empty()) subject += " " + group.places.front();
  if (group.places.size() > 1) subject += fmt::format(" and {} more", group.places.size() - 1);
  return subject;
}

std::vector<FindingGroup> group_findings(const Inventory& inventory,
                                         const std::vector<Finding>& findings) {
  std::map<std::string_view, const Device*> devices;
  for (const Device& device : inventory.devices) devices.emplace(device.id, &device);
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> positions;
  std::vector<FindingGroup> groups;
  for (const Finding& finding : findings) {
    const auto [entry, is_new] =
        positions.try_emplace({finding.code.text, finding.message}, groups.size());
    if (is_new) groups.push_back({&finding});
    if (!finding.device) continue;
    const auto device = devices.find(*finding.device);
    // A card that has gone gets no place here, because the message says where it was.
    if (device != devices.end()) groups[entry->second].places.push_back(place_of(*device->second));
  }
  std::ranges::stable_sort(groups, std::greater(),
                           [](auto& group) { return group.finding->severity; });
  return groups;
}

Verdict verdict_on(const Inventory& inventory) {
  const auto faults = faults_among(inventory, inventory.findings);
  const bool critical = !faults.empty() && faults.front().finding->severity == Severity::critical;
  if (const OptionalText why = why_unknown(inventory); why && !critical) {
    return {NodeStatus::unknown, as_reason("UNKNOWN: " + *why), why};
  }
  const std::string unseen = critical ? "" : what_was_not_seen(inventory);
  if (faults.empty()) return {NodeStatus::ok, as_reason(all_is_well(inventory) + unseen)};
  const FindingGroup& worst = faults.front();
  const std::string& message = worst.finding->message;
  std::string summary = as_reason(
      fmt::format("{}: {}: {}", critical ? "CRITICAL" : "WARNING", subject_of(worst), message));
  if (faults.size() > 1)
    summary += fmt::format(" (+{})", count_of(faults.size() - 1, "other finding"));
  return {critical ? NodeStatus::critical : NodeStatus::warning, summary + as_reason(unseen),
          worst.places.empty() ? message : worst.places.front() + ": " + message};
}

}  // namespace gpuinv
