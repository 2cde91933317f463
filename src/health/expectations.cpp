#include <algorithm>

#include "base/find.h"
#include "base/text.h"
#include "health/adapters.h"
#include "health/common_rules.h"
#include "health/policy.h"
#include "health/profiles.h"
#include "inventory/cards.h"
#include "inventory/queries.h"

namespace gpuinv {
namespace {

constexpr FindingKind kDeviceMissing{
    "device_missing", Severity::critical, Effect::degrades,
    "Power-cycle the node and reseat the card. If the change was meant, save a new inventory.",
    Basis::inferred};
constexpr FindingKind kTooFewGpus{
    "too_few_gpus", Severity::critical, Effect::none,
    "Compare lspci with a sibling node, power-cycle, and reseat the missing card.",
    Basis::inferred};
constexpr FindingKind kLinksMissing{
    "links_missing", Severity::warning, Effect::degrades,
    "Reset the GPUs, then reseat the bridges. If the change was meant, save a new inventory. Run "
    "`gpuinv pause` before a reset."};
constexpr FindingKind kProfileMismatch{
    "profile_mismatch", Severity::warning, Effect::degrades,
    "Bring the node in line with its profile. If the change was meant, change the profile."};
constexpr FindingKind kSlurmMismatch{
    "slurm_mismatch", Severity::critical, Effect::none,
    "Mend the node, or lower what Slurm promises of it. `gpuinv slurm check` gives the text.",
    Basis::inferred};
constexpr FindingKind kNoProfile{
    "no_profile", Severity::info, Effect::none,
    "If it should be held to a profile, add its name to that profile's `nodes`."};
constexpr FindingKind kConfigMistake{
    "config_mistake", Severity::warning, Effect::none,
    "Correct the configuration. Until then that key is left out, and all others hold."};
constexpr FindingKind kExpectUnreadable{
    "expect_unreadable", Severity::warning, Effect::none,
    "Make the file readable for the agent's user, or take `expect` out of the configuration."};

// Compares slot and model only, so that a swapped card or a new driver passes.
void check_expected_device(const Inventory& inventory, const Inventory& expected,
                           const Device& wanted, Findings& findings) {
  const std::string model = wanted.name.value_or("a device");
  if (!wanted.pci) {
    const auto alike = [&](const Device& device) { return device.name == wanted.name; };
    if (std::ranges::count_if(inventory.devices, alike) <
        std::ranges::count_if(expected.devices, alike)) {
      findings.add(kDeviceMissing, nullptr,
                   fmt::format("expected {} ({}), but it is not there", model, wanted.id));
    }
    return;
  }
  const Device* found = device_at(inventory, wanted.pci->address);
  if (found == nullptr) {
    // The expected inventory may be a sibling node's, so its id says nothing of this card.
    const PciAddress& address = wanted.pci->address;
    const auto* card = find_by(inventory.vanished_devices, &CardIdentity::pci_address, address);
    findings
        .add(kDeviceMissing, nullptr,
             fmt::format("{} is empty, but {} was expected there", place_of(wanted), model))
        .device = card != nullptr ? card->id : device_id_at(address);
  } else if (wanted.pci->device_id && found->pci->device_id &&
             std::tie(found->pci->vendor_id, found->pci->device_id) !=
                 std::tie(wanted.pci->vendor_id, wanted.pci->device_id)) {
    findings.add(kDeviceMissing, found,
                 fmt::format("it is {}, but {} was expected there",
                             found->name.value_or("another model"), model));
  } else if (const auto up = links_to_judge(inventory, *found); up && up < links_up(wanted)) {
    findings.add(kLinksMissing, found,
                 fmt::format("it has {} to other GPUs, but {} were expected", count_of(*up, "link"),
                             *links_up(wanted)));
  }
}

void check_profile(const Inventory& inventory, const Profile& profile, Findings& findings) {
  const auto add = [&](const Device* device, const std::vector<std::string>& mismatches) {
    if (mismatches.empty()) return;
    findings.add(kProfileMismatch, device,
                 fmt::format("{} (profile {})", join(mismatches, "; "), profile.name));
  };
  add(nullptr, node_mismatches(inventory, profile));
  for (const Device* gpu : profiled_gpus(inventory))
    add(gpu, gpu_mismatches(inventory, *gpu, profile));
}

void check_remembered_cards(const Inventory& inventory, Findings& findings) {
  if (why_list_is_partial(inventory)) return;
  for (const CardIdentity& card : inventory.vanished_devices) {
    Finding& finding = findings.add(kDeviceMissing, nullptr, describe(card));
    finding.device = card.id;
    finding.advice = fmt::format(
        "Power-cycle the node and reseat the card. If it was meant to go, run `gpuinv clear {}`.",
        to_string(card.pci_address));
  }
}

void check_configuration(const Inventory& inventory, const Policy& policy,
                         const std::vector<Profile>& profiles, Findings& findings) {
  for (const Profile& profile : profiles) check_profile(inventory, profile, findings);
  if (profiles.empty() && !policy.profiles.empty()) {
    findings.add(kNoProfile, nullptr, "no profile applies to " + inventory.node.hostname);
  }
  for (const std::string& mistake : policy.config_mistakes) {
    findings.add(kConfigMistake, nullptr, mistake);
  }
  for (const std::string& shortfall : policy.slurm_shortfalls) {
    findings.add(kSlurmMismatch, nullptr, shortfall);
  }
  if (policy.why_no_expected) findings.add(kExpectUnreadable, nullptr, *policy.why_no_expected);
}

}  // namespace

const HealthRule kExpectationsRule{
    check_remembered_cards,
    {&kDeviceMissing, &kTooFewGpus, &kSlurmMismatch, &kLinksMissing, &kProfileMismatch,
     &kExpectUnreadable, &kConfigMistake, &kNoProfile}};

void hold_to_expectations(Inventory& inventory, const Policy& policy) {
  const auto profiles = profiles_for(policy.profiles, inventory.node.hostname);
  const auto strictest = std::ranges::max_element(profiles, {}, &Profile::gpus);
  const bool is_of_profile = strictest != profiles.end() && strictest->gpus;
  const std::optional<int> least = is_of_profile ? strictest->gpus : policy.expect_gpus;
  // What the site expects counts for more than what the node remembers.
  const bool overrules_memory = least && !inventory.vanished_devices.empty();
  const auto is_outdated = [&](const Finding& finding) {
    return (kTooFewGpus.is(finding) && least) ||
           (kProfileMismatch.is(finding) && !profiles.empty()) ||
           (kNoProfile.is(finding) && !policy.profiles.empty()) ||
           (kLinksMissing.is(finding) && policy.expected) ||
           (kDeviceMissing.is(finding) && (policy.expected || overrules_memory));
  };
  std::erase_if(inventory.findings, is_outdated);
  std::erase_if(inventory.ignored_findings, is_outdated);

  Findings findings{inventory.findings};
  check_configuration(inventory, policy, profiles, findings);
  if (policy.expected) check_expected_adapters(inventory, *policy.expected, findings);
  if (why_list_is_partial(inventory)) return;  // What was not seen is not known to be gone.
  if (const int gpus = count_compute_gpus(inventory); gpus < least) {
    findings.add(kTooFewGpus, nullptr,
                 fmt::format("found {}, but expected {}{}", count_of(gpus, "GPU"), *least,
                             is_of_profile ? fmt::format(" (profile {})", strictest->name) : ""));
    if (!policy.expected) check_remembered_cards(inventory, findings);
  }
  if (!policy.expected) return;
  for (const Device& wanted : policy.expected->devices) {
    if (wanted.type != DeviceType::cpu && !is_exempt(wanted) &&
        !is_left_out_of_dump(inventory, wanted))
      check_expected_device(inventory, *policy.expected, wanted, findings);
  }
}

std::optional<PciAddress> former_address(const Inventory& inventory, const Finding& finding) {
  if (!finding.device || find_device(inventory, *finding.device) != nullptr) return std::nullopt;
  const auto* card = find_by(inventory.vanished_devices, &CardIdentity::id, *finding.device);
  if (card != nullptr) return card->pci_address;
  return parse_pci_address(finding.device->substr(finding.device->find('-') + 1));
}

bool says_no_profile_applies(const Finding& finding) { return kNoProfile.is(finding); }

bool tells_of_missing_gpu(const Finding& finding) {
  return kTooFewGpus.is(finding) || kDeviceMissing.is(finding);
}

}  // namespace gpuinv
