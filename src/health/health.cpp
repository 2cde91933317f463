#include "health/health.h"

#include <algorithm>
#include <set>

#include "base/find.h"
#include "health/idle.h"
#include "health/policy.h"
#include "inventory/device_choice.h"
#include "inventory/fabric.h"

namespace gpuinv {
namespace {

using Kinds = std::vector<const FindingKind*>;

// Higher for an effect that overrules another.
int weight_of(Effect effect) {
  using enum Effect;
  constexpr Effect kRising[] = {none, degrades, sets_aside, unrecognised, withholds, fails};
  return static_cast<int>(std::ranges::find(kRising, effect) - kRising);
}

// An ignored finding still counts where it says that the GPU cannot work.
const Finding* weightiest_finding(const Inventory& inventory, const Device& device) {
  const Finding* weightiest = nullptr;
  const auto weigh = [&](const Finding& finding) {
    const Effect so_far = weightiest != nullptr ? *weightiest->effect : Effect::none;
    if (finding.device == device.id && finding.effect &&
        weight_of(*finding.effect) > weight_of(so_far)) {
      weightiest = &finding;
    }
  };
  for (const Finding& finding : inventory.findings) weigh(finding);
  for (const Finding& finding : inventory.ignored_findings) {
    if (finding.effect == Effect::fails || finding.effect == Effect::sets_aside) weigh(finding);
  }
  return weightiest;
}

bool is_unknown(const Device& device) {
  using enum Presence;
  return (device.presence == asleep && !wakes_for_jobs(device)) || device.presence == hidden ||
         device.presence == unanswered;
}

// Sets the device's state and its reason, from its presence and the effects of its findings.
void settle_state(const Inventory& inventory, Device& device) {
  const Finding* reason = weightiest_finding(inventory, device);
  const Effect effect = reason != nullptr ? *reason->effect : Effect::none;
  device.state_reason = reason != nullptr ? std::optional(reason->code) : std::nullopt;
  device.set_aside = effect == Effect::sets_aside;
  if (weight_of(effect) > weight_of(Effect::degrades)) {
    device.state = State::unavailable;
  } else if (is_unknown(device)) {
    device.state = State::unknown;
  } else {
    device.state = effect == Effect::degrades ? State::degraded : State::ok;
  }
}

// The order matters, because the first finding becomes the drain reason.
void sort_findings(std::vector<Finding>& findings, const Kinds& kinds) {
  std::ranges::stable_sort(findings, {}, [&](const Finding& finding) {
    const auto kind = std::ranges::find(kinds, finding.code.text, &FindingKind::code);
    const Effect effect = kind != kinds.end() ? (*kind)->effect : Effect::none;
    const bool takes_a_gpu = effect == Effect::fails || effect == Effect::withholds;
    return std::tuple(-static_cast<int>(finding.severity), takes_a_gpu ? -weight_of(effect) : 0,
                      kind - kinds.begin());
  });
}

// An adapter that only the `expect` inventory has is in none of the node's lists.
Adapter adapter_called(const std::string& id, const Inventory& inventory, const Policy& policy) {
  const std::vector<Adapter> own = all_adapters(inventory);
  if (const Adapter* adapter = find_by(own, &Adapter::id, id)) return *adapter;
  if (policy.expected) {
    const auto id_here = [](const Adapter& wanted) { return adapter_id_at(place_of(wanted)); };
    if (const Adapter* wanted = find_by(policy.expected->adapters, id_here, id)) return *wanted;
  }
  const auto address = parse_pci_address(id.substr(id.rfind('-') + 1));
  return {.id = id, .pci = address ? std::optional(Pci{*address}) : std::nullopt};
}

bool is_accepted_by(const Inventory& inventory, const Policy& policy, const Finding& finding,
                    const IgnoreEntry& entry) {
  if (finding.code.text != entry.code) return false;
  if (!entry.device || entry.device == finding.adapter) return true;
  if (finding.adapter)
    return is_named_by(adapter_called(*finding.adapter, inventory, policy), *entry.device);
  if (const auto address = former_address(inventory, finding)) {
    Device gone{.id = *finding.device, .pci = Pci{*address}};
    if (const auto* card = find_by(inventory.vanished_devices, &CardIdentity::id, gone.id)) {
      gone.name = card->name;
      gone.serial = card->serial;
    }
    return is_meant_by(gone, *entry.device);
  }
  const Device* device = finding.device ? find_device(inventory, *finding.device) : nullptr;
  return device != nullptr && is_meant_by(*device, *entry.device);
}

void apply_policy(Inventory& inventory, const Kinds& kinds, const Policy& policy) {
  hold_to_expectations(inventory, policy);
  if (policy.idle) hold_to_idleness(inventory, *policy.idle);
  std::erase_if(inventory.findings, [&](const Finding& finding) {
    const Device* device = find_device(inventory, finding.device.value_or(""));
    return device != nullptr && is_exempt(*device) && finding.code != device->state_reason;
  });
  set_aside_ignored(inventory, policy);
  sort_findings(inventory.findings, kinds);
}

std::multiset<FindingCode> codes_on(const Inventory& inventory, const Device& device) {
  std::multiset<FindingCode> codes;
  for (const Finding& finding : inventory.findings) {
    if (finding.device == device.id) codes.insert(finding.code);
  }
  return codes;
}

}  // namespace

void set_aside_ignored(Inventory& inventory, const Policy& policy) {
  std::vector<Finding> standing;
  for (Finding& finding : inventory.findings) {
    const bool is_ignored = std::ranges::any_of(policy.ignore, [&](const std::string& entry) {
      return is_accepted_by(inventory, policy, finding, IgnoreEntry(entry));
    });
    (is_ignored ? inventory.ignored_findings : standing).push_back(std::move(finding));
  }
  inventory.findings = std::move(standing);
}

Kinds kinds_of(const HealthRules& rules) {
  Kinds kinds;
  for (const HealthRule* rule : rules)
    kinds.insert(kinds.end(), rule->kinds.begin(), rule->kinds.end());
  return kinds;
}

void assess(Inventory& inventory, const HealthRules& rules, const Policy& policy) {
  // Devices that are not for jobs are set aside first, so that no rule compares others with them.
  set_aside_by_purpose(inventory, policy);
  Findings findings{inventory.findings};
  for (const HealthRule* rule : rules) {
    if (rule->check != nullptr) rule->check(inventory, findings);
  }
  apply_policy(inventory, kinds_of(rules), policy);
  for (Device& device : inventory.devices) settle_state(inventory, device);
}

void reassess(Inventory& inventory, const HealthRules& rules, const Policy& policy) {
  const Inventory before = inventory;
  set_aside_by_purpose(inventory, policy);
  apply_policy(inventory, kinds_of(rules), policy);
  for (Device& device : inventory.devices) {
    if (is_exempt(device) || codes_on(before, device) != codes_on(inventory, device))
      settle_state(inventory, device);
  }
}

void add_findings_under(Inventory& inventory, const HealthRules& rules, const Policy& policy) {
  const Kinds kinds = kinds_of(rules);
  Inventory anew = inventory;
  anew.findings.clear();
  apply_policy(anew, kinds, policy);
  for (const Finding& finding : anew.findings) {
    const auto is_same = [&](const Finding& own) {
      return own.code == finding.code && own.device == finding.device &&
             own.message == finding.message;
    };
    if (std::ranges::any_of(inventory.findings, is_same)) continue;
    inventory.findings.push_back(finding);
    for (Device& device : inventory.devices) {
      if (device.id == finding.device) settle_state(inventory, device);
    }
  }
  sort_findings(inventory.findings, kinds);
}

}  // namespace gpuinv
