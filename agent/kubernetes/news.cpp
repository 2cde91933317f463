#include "agent/kubernetes/news.h"

#include <algorithm>

#include "base/text.h"
#include "health/brake.h"
#include "health/remedy.h"

namespace gpuinv::kubernetes {
namespace {

// The labels that Node Feature Discovery would take from our file.
std::optional<LabelSet> labels_of(const Document& document, const Config& config) try {
  LabelSet labels;
  for (const std::string& line : split(render_labels(document, config).text, "\n")) {
    const auto equals = line.find('=');
    if (!line.starts_with('#')) labels[line.substr(0, equals)] = line.substr(equals + 1);
  }
  return labels;
} catch (const Error&) {
  return std::nullopt;
}

std::string reason_for(const Inventory& inventory, NodeStatus status) {
  if (status == NodeStatus::ok) return "GpusAreHealthy";
  if (status == NodeStatus::unknown) return "GpusCannotBeAsked";
  return camel_case(group_findings(inventory, inventory.findings).at(0).finding->code.text);
}

// A stated fault taints a node without the brake. Where that asks for no remedy, as in a driver
// upgrade, what is inferred beside it must not ask for one either.
Remedy remedy_wanted(const Inventory& inventory) {
  const auto asks = [&](const Finding& finding) {
    return finding.basis != Basis::inferred && remedy_for(finding, inventory) != Remedy::none;
  };
  const bool may_ask =
      is_only_inferred_to_be_sick(inventory) || std::ranges::any_of(inventory.findings, asks);
  return may_ask ? remedy_for(inventory) : Remedy::none;
}

// The cluster forgets an Event after an hour, so an older fault would come back with each restart.
std::vector<Event> recent_faults(const Inventory& inventory) {
  constexpr std::size_t kMost = 25;
  const auto scanned = parse_time(inventory.collected_at);
  std::vector<Event> events;
  for (const Fault& fault : inventory.faults) {
    const std::string first = fault.time.value_or(inventory.collected_at);
    const std::string last = fault.last_time.value_or(first);
    const auto logged = parse_time(last);
    if (fault.severity == Severity::info || events.size() == kMost || !scanned || !logged ||
        *scanned - *logged > std::chrono::hours(1)) {
      continue;
    }
    const std::string what =
        (fault.pci_address ? to_string(*fault.pci_address) + ": " : "") + describe(fault);
    events.push_back(
        {.key =
             fmt::format("{} {} {}", what, fault.boot_id.value_or(""), fault.uptime_ms.value_or(0)),
         .reason = fault.code ? fmt::format("{}{}", camel_case(name_of(fault.kind)), *fault.code)
                              : camel_case(name_of(fault.kind)) + "Fault",
         .message = fmt::format("{}. {}", what, advice_on(fault)),
         .first_time = first,
         .last_time = last,
         .count = fault.count});
  }
  return events;
}

}  // namespace

std::string camel_case(std::string_view code) {
  std::string text;
  for (const std::string& word : split(code, "_")) {
    text += to_upper(word.substr(0, 1)) + word.substr(1);
  }
  return text;
}

News news_of(const Document& document, const Config& config) {
  const Inventory& inventory = document.inventory;
  const Verdict verdict = verdict_on(inventory);
  return {.node = inventory.node.hostname,
          .time = inventory.collected_at,
          .labels = labels_of(document, config),
          .status = verdict.status,
          .reason = reason_for(inventory, verdict.status),
          .message = verdict.summary,
          .faults = recent_faults(inventory),
          .remedy = remedy_wanted(inventory),
          .is_inferred = is_only_inferred_to_be_sick(inventory),
          .taint_at_most = config.kubernetes.taint_at_most,
          .service_file = {config.agent.state_dir, config.agent.run_dir}};
}

}  // namespace gpuinv::kubernetes
