#include "sources/survey.h"

#include <algorithm>
#include <utility>

#include "base/find.h"
#include "base/text.h"
#include "health/health.h"
#include "sources/merge.h"
#include "sources/registry.h"

namespace gpuinv {
namespace {

// Nothing else would end a warning that asks for no remedy, on a node that is seldom booted.
bool has_lapsed(const Fault& fault, const std::string& now) {
  const auto last = parse_time(fault.last_time.value_or(""));
  return fault.severity == Severity::warning && fault.action == Remedy::none && last &&
         parse_time(now) > *last + std::chrono::days(7);
}

// Only the missing adapters that come from the node's memory have a name.
void miss_no_card(Inventory& inventory) {
  std::ranges::move(std::exchange(inventory.vanished_devices, {}),
                    std::back_inserter(inventory.removed_cards));
  std::erase_if(inventory.missing_adapters, [&](const MissingAdapter& missing) {
    if (missing.name) inventory.removed_cards.push_back({missing.id, missing.pci_address});
    return missing.name.has_value();
  });
}

}  // namespace

void apply_fault_settings(const FaultSettings& settings, Inventory& inventory) {
  if (!settings.remember_cards) miss_no_card(inventory);
  for (Fault& fault : inventory.faults) {
    if (const Severity own = settings.severity_of(fault); own != fault.severity)
      fault.default_severity = std::exchange(fault.severity, own);
    if (has_lapsed(fault, inventory.collected_at)) fault.active = false;
    if (fault.process && !settings.share_processes)
      fault.process->name = fault.process->user = std::nullopt;
  }
}

OptionalText why_not_a_finding_code(std::string_view entry) {
  const auto [code, device] = IgnoreEntry(entry);
  if (device == "") return fmt::format("'{}' lacks the device after its @", one_line(entry));
  std::vector<std::string> codes;
  for (const FindingKind* kind : kinds_of(all_rules())) codes.emplace_back(kind->code);
  if (contains(codes, code)) return std::nullopt;
  const std::string hint = did_you_mean(code, codes);
  return fmt::format("'{}' is no finding's code{}", one_line(code),
                     hint.empty() ? "; they are " + join(codes, ", ") : hint);
}

Config load_node_config(const std::optional<Path>& file, ConfigUser user) {
  return load_config(file, user, why_not_a_finding_code);
}

Policy policy_of(const Config& config) {
  Policy policy{
      .expect_gpus = config.expect_gpus, .ignore = config.ignore, .exclude = config.exclude};
  policy.profiles = config.profiles;
  policy.config_mistakes = config.mistakes;
  if (config.expect) policy.expected = read_document(*config.expect).inventory;
  return policy;
}

Policy policy_without_expect_file(Config config, const Error& why) {
  config.expect.reset();
  Policy policy = policy_of(config);
  const auto* file_error = dynamic_cast<const FileError*>(&why);
  if (file_error == nullptr || !file_error->is_shortage()) policy.why_no_expected = why.what();
  return policy;
}

ScanOptions scan_options(const Config& config, const Path& sysroot, Needs needs) {
  const auto needs_details = [](const Profile& one) {
    return one.demands.contains("power_limit") || one.demands.contains("lifetime_errors");
  };
  if (needs.includes(need::kHealth) && std::ranges::any_of(config.profiles, needs_details)) {
    needs = needs | need::kDetails;
  }
  return {.context = {.needs = needs,
                      .sysroot = sysroot,
                      .wake = config.wake,
                      .run_dir = config.agent.run_dir,
                      .state_dir = config.agent.state_dir},
          .timeout = config.timeout};
}

Document survey(const Capture& capture, const Config& config, const Policy& policy) {
  Inventory inventory = merge(capture, all_sources());
  if (config.node_name) inventory.node.hostname = *config.node_name;
  inventory.node.labels = config.labels;
  apply_fault_settings(config.faults, inventory);
  assess(inventory, all_rules(), policy);
  return make_document(std::move(inventory));
}

Document under_policy(Document saved, const Policy& policy) {
  // With this binding, a new member of Policy does not compile until it is named here.
  const auto& [gpus, expected, unreadable, ignore, exclude, idle, profiles, shortfalls, mistakes] =
      policy;
  if (!gpus && !expected && !unreadable && ignore.empty() && exclude.empty() && !idle &&
      profiles.empty() && shortfalls.empty() && mistakes.empty())
    return saved;
  Inventory judged = saved.inventory;
  reassess(judged, all_rules(), policy);
  return with_judgement(saved, judged);
}

}  // namespace gpuinv
