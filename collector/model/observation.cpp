#include "collector/model/observation.h"

#include <fmt/core.h>

#include <set>

#include "base/find.h"
#include "base/ids.h"
#include "base/text.h"
#include "health/offer.h"
#include "health/verdict.h"
#include "inventory/cards.h"
#include "inventory/fabric.h"
#include "inventory/opencl_properties.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"

namespace gpuinv::collector {
namespace {

constexpr std::size_t kLongestMessage = 512;
constexpr const char* kHowToClear =
    "Power-cycle the node and reseat the card. If it was meant to go, run `gpuinv clear` there.";

constexpr TrackedNodeValue kTrackedNodeValues[] = {
    {FleetChange::kernel_changed, "kernel", [](const Node& node) { return node.kernel; }},
    {FleetChange::bios_changed, "BIOS", [](const Node& node) { return node.dmi.bios_version; }},
    {FleetChange::cpu_changed, "processors",
     [](const Node& node) -> OptionalText {
       if (!node.cpu.model || !node.cpu.threads) return std::nullopt;
       return fmt::format("{} with {}", *node.cpu.model, count_of(*node.cpu.threads, "thread"));
     }},
    {FleetChange::host_memory_changed, "host memory in bytes",
     [](const Node& node) {
       return node.memory_bytes ? OptionalText(std::to_string(*node.memory_bytes)) : std::nullopt;
     }},
};

template <class Item>
std::span<const Item> at_most(const std::vector<Item>& items, std::size_t most) {
  return {items.data(), std::min(items.size(), most)};
}

std::string extensions_of(const Device& device) {
  std::string names = " ";
  for (const OpenClView& view : device.opencl) {
    const auto list = property<std::vector<std::string>>(view.properties, "extensions");
    if (list) names += join(*list, " ") + ' ';
  }
  return clip(names, 8 * kKiB);
}

std::string profiles_of(const Device& device) {
  std::set<std::string> profiles;
  for (const Partition& partition : device.partitions) {
    if (partition.profile) profiles.insert(*partition.profile);
  }
  return profiles.empty() ? "" : clip(' ' + join({profiles.begin(), profiles.end()}, " ") + ' ');
}

// Such as "To Be Filled By O.E.M.", "0000000" and "0123456789".
bool is_filler(const std::string& serial) {
  return serial.find_first_of("123456789") == std::string::npos ||
         serial.find_first_not_of(serial.front()) == std::string::npos ||
         serial.find("12345678") != std::string::npos;
}

Visibility visibility_of(const Device& device) {
  const Presence presence = device.presence.value_or(Presence::answering);
  if (device.state == State::unknown) return Visibility::unknown;
  if (presence == Presence::answering || presence == Presence::bus_only) return Visibility::answers;
  if (is_set_aside(device)) return Visibility::set_aside;
  return presence == Presence::unclaimed ? Visibility::unclaimed : Visibility::failed;
}

ObservedCard observe_card(const Device& device, const Inventory& inventory) {
  ObservedCard card{.id = device.id,
                    .has_uuid = device.uuid == device.id,
                    .is_named = card_of(device).is_named,
                    .serial = clip_known(device.serial),
                    .part_number = clip_known(device.part_number),
                    .model = {device.type, clip_known(device.vendor), clip_known(device.name),
                              clip_known(driver_of(device, inventory.software)),
                              clip_known(device.vbios), clip_known(compute_capability(device)),
                              device.memory_bytes, device.memory_shared_with_host.value_or(false)},
                    .state = device.state,
                    .visibility = visibility_of(device),
                    .partitions = static_cast<int>(device.partitions.size())};
  card.is_for_jobs = device.type != DeviceType::cpu && card.visibility != Visibility::set_aside;
  card.is_offered = device.type != DeviceType::cpu && is_offered(inventory, device);
  card.model.profiles = profiles_of(device);
  card.location = device.location;
  if (card.location) card.location->chassis_serial = clip_known(card.location->chassis_serial);
  if (device.pci) {
    card.address = device.pci->address;
    card.slot = clip_known(device.pci->slot);
    card.pci_device_id = clip_known(device.pci->device_id);
  }
  for (const Watched& watched : watched_values()) {
    const OptionalText value = watched.read(device);
    if (value && watched.kind != ChangeKind::state_changed) {
      card.traits.emplace(name_of(watched.kind), clip(*value));
    }
  }
  if (device.pci && device.pci->class_code) {
    card.shown_by = {kPciProbe.text};
  } else {
    for (const Probe& probe : at_most(inventory.probes, 16)) {
      if (probe.status == ProbeStatus::ok) card.shown_by.push_back(clip(probe.name.text, 64));
    }
  }
  return card;
}

void add_cards(const Inventory& inventory, Observation& seen) {
  std::set<std::string> ids;
  for (const Device& device : at_most(inventory.devices, kMostDevices)) {
    ObservedCard& card = seen.cards.emplace_back(observe_card(device, inventory));
    while (!ids.insert(card.id).second) {  // The schema cannot demand that ids differ.
      card.id += fmt::format("-{}", seen.cards.size());
      card.has_uuid = card.is_named = false;
    }
    const std::string extensions = extensions_of(device);
    if (!contains(seen.extensions, extensions)) seen.extensions.push_back(extensions);
    card.extensions =
        static_cast<int>(std::ranges::find(seen.extensions, extensions) - seen.extensions.begin());
  }
}

void add_adapters(const Inventory& inventory, Observation& seen) {
  for (const Adapter& adapter : at_most(inventory.adapters, kMostDevices)) {
    if (find_by(seen.adapters, &ObservedCard::id, adapter.id) != nullptr) continue;
    ObservedCard& card = seen.adapters.emplace_back(ObservedCard{
        .id = adapter.id,
        .has_uuid = has_own_id(adapter),
        .serial = clip_known(adapter.serial),
        .part_number = clip_known(adapter.part_number),
        .board_id = clip_known(adapter.board_id),
        .model = {.type = DeviceType::accelerator,
                  .name = clip_known(adapter.model),
                  .vbios = clip_known(adapter.firmware)},
        .visibility = saw_adapters(inventory) ? Visibility::answers : Visibility::unknown,
        .is_for_jobs = false,
        .shown_by = {kRdmaProbe.text}});
    if (adapter.firmware)
      card.traits.emplace(name_of(ChangeKind::firmware_changed), clip(*adapter.firmware));
    if (!adapter.pci) continue;
    card.address = adapter.pci->address;
    card.slot = clip_known(adapter.pci->slot);
    card.pci_device_id = clip_known(adapter.pci->device_id);
  }
}

void add_findings(const Inventory& inventory, Observation& seen) {
  std::set<std::pair<std::string, OptionalText>> keys;
  for (const Finding& finding : at_most(inventory.findings, kMostFindings)) {
    StoredFinding stored_finding{clip(finding.code.text), finding.severity,
                                 clip_known(finding.device ? finding.device : finding.adapter),
                                 clip(finding.message, kLongestMessage)};
    if (!keys.emplace(stored_finding.code, stored_finding.device).second) continue;
    if (finding.advice) stored_finding.advice = clip(*finding.advice, kLongestMessage);
    seen.findings.push_back(std::move(stored_finding));
  }
}

// Release 0.2.0 has one finding without a card for all that have gone. Each gets its own here.
void add_absent_cards(const Inventory& inventory, Observation& seen) {
  const std::vector<std::string> meant = cards_meant_to_go(inventory);
  for (const std::string& id : at_most(meant, kMostDevices)) seen.meant_to_go.push_back(clip(id));
  const auto unnamed = std::ranges::find_if(seen.findings, [](const StoredFinding& finding) {
    return finding.code == kCardMissing && !finding.device;
  });
  std::vector<StoredFinding> named;
  for (const CardIdentity& card : at_most(inventory.vanished_devices, kMostDevices)) {
    if (contains(meant, card.id)) continue;
    seen.vanished.push_back({.id = clip(card.id),
                             .has_uuid = names_a_card(card.id),
                             .serial = clip_known(card.serial),
                             .part_number = clip_known(card.part_number),
                             .address = card.pci_address,
                             .slot = clip_known(card.slot),
                             .model = {.name = clip_known(card.name)}});
    if (unnamed == seen.findings.end()) continue;
    const std::string message = clip(describe(card), kLongestMessage);
    named.push_back({unnamed->code, unnamed->severity, clip(card.id), message,
                     message == unnamed->message ? unnamed->advice : kHowToClear});
  }
  if (named.empty()) return;
  seen.findings.insert(seen.findings.erase(unnamed), named.begin(), named.end());
}

Health health_of(const Inventory& inventory) {
  const Verdict verdict = verdict_on(inventory);
  return {parse_enum<NodeState>(name_of(verdict.status)).value_or(NodeState::unknown),
          clip_known(verdict.problem)};
}

// The id of the GPU or the adapter, as the findings about this fault name it.
OptionalText card_struck_by(const Fault& fault, const Inventory& inventory) {
  if (fault.device) return fault.device;
  if (const Device* struck = device_struck_by(fault, inventory)) return struck->id;
  for (const Adapter& adapter : inventory.adapters) {
    if (adapter.pci && adapter.pci->address == fault.pci_address) return adapter.id;
  }
  return std::nullopt;
}

// A fault of this boot is dated by its uptime, since each scan works out its clock time anew.
ReportedFault as_reported(const Fault& fault, const Inventory& inventory) {
  const Node& node = inventory.node;
  const std::string what =
      (fault.pci_address ? to_string(*fault.pci_address) + ": " : "") + describe(fault);
  const bool is_of_this_boot = fault.boot_id == node.boot_id && fault.uptime_ms;
  const OptionalText job = fault.process ? job_of(*fault.process) : std::nullopt;
  return {.key = hash_text(fmt::format("{} {} {}", what, fault.boot_id.value_or(""),
                                       fault.uptime_ms.value_or(0))),
          .code = fault.code ? fmt::format("{} {}", name_of(fault.kind), *fault.code)
                             : std::string(name_of(fault.kind)),
          .severity = fault.severity,
          .device = clip_known(card_struck_by(fault, inventory)),
          .message = clip(job ? fmt::format("{} ({})", what, *job) : what),
          .uptime_ms = is_of_this_boot ? fault.uptime_ms : std::nullopt,
          .time = is_of_this_boot ? std::nullopt : parse_stamp(fault.time.value_or("")),
          .active_as = fault.active ? OptionalText(clip(describe(fault))) : std::nullopt};
}

// The oldest first. Jobs' faults and notices are left out: any user could fill the history.
std::vector<ReportedFault> serious_faults_in(const Inventory& inventory) {
  std::vector<ReportedFault> faults;
  for (const Fault& fault : inventory.faults) {
    if (fault.severity != Severity::info && faults.size() < kMostFaults)
      faults.push_back(as_reported(fault, inventory));
  }
  std::ranges::reverse(faults);
  return faults;
}

}  // namespace

CardLabel ObservedCard::label() const {
  return {id, travels(), model.name, serial, address ? OptionalText(place()) : std::nullopt, slot};
}

Observation observe(const Inventory& inventory) {
  const Node& node = inventory.node;
  Observation seen{.hostname = node.hostname,
                   .chassis = {clip_known(node.dmi.vendor), clip_known(node.dmi.product)},
                   .clique = clip_known(clique_of(inventory)),
                   .health = health_of(inventory),
                   .blind = why_blind(inventory).has_value(),
                   .faults = serious_faults_in(inventory)};
  if (node.dmi.serial && !is_filler(*node.dmi.serial)) seen.chassis.serial = clip(*node.dmi.serial);
  if (const auto& told = inventory.service) {
    seen.service = {told->state, clip_known(told->since), clip_known(told->reason), told->step,
                    clip_known(told->drain_withheld)};
  }
  for (const auto& [key, value] : node.labels) seen.labels[clip(key)] = clip(value);
  for (const TrackedNodeValue& trait : kTrackedNodeValues) {
    if (const auto value = trait.read(node)) seen.traits.emplace(name_of(trait.kind), clip(*value));
  }
  for (const SoftwarePart& part : software_parts()) {
    const OptionalText& version = inventory.software.*part.version;
    if (version && !part.changes.empty()) seen.drivers.emplace(part.changes, clip(*version));
  }
  for (const Probe& probe : inventory.probes) {
    if (has_broken(probe)) seen.broken_probes.push_back(clip(probe.name.text, 64));
    if (probe.status == ProbeStatus::skipped)
      seen.skipped_probes.push_back(clip(probe.name.text, 64));
  }
  // An agent of release 0.1.0 does not look for adapters.
  if (find_probe(inventory, kRdmaProbe) == nullptr) seen.skipped_probes.push_back(kRdmaProbe.text);
  add_cards(inventory, seen);
  add_adapters(inventory, seen);
  add_findings(inventory, seen);
  add_absent_cards(inventory, seen);
  return seen;
}

void complete_observation(Observation& seen, const Inventory& inventory) {
  Observation anew = observe(inventory);
  seen.cards = std::move(anew.cards);
  seen.adapters = std::move(anew.adapters);
  seen.extensions = std::move(anew.extensions);
  add_absent_cards(inventory, seen);
}

std::vector<ListedFault> all_faults_in(const Inventory& inventory) {
  std::vector<ListedFault> faults;
  for (const Fault& fault : inventory.faults) {
    if (faults.size() == 4 * kMostFaults) break;
    faults.push_back({as_reported(fault, inventory), fault.blame,
                      clip_known(fault.process ? fault.process->job : std::nullopt),
                      clip_known(fault.serial), clip_known(fault.slot),
                      fault.pci_address ? to_string(*fault.pci_address) : OptionalText(),
                      fault.count});
    faults.back().message = clip(describe(fault));
  }
  return faults;
}

Timestamp time_of(const ReportedFault& fault, const Moment& report) {
  const Timestamp time = fault.uptime_ms && report.uptime_ms
                             ? boot_time(report) + *fault.uptime_ms / 1000
                             : fault.time.value_or(report.at);
  return time >= kEarliestTime ? std::min(time, report.at) : report.at;
}

OptionalText driver_of(const Device& device, const Software& software) {
  if (auto version = driver_version_of(software, device)) return version;
  for (const OpenClView& view : device.opencl) {
    if (auto version = property<std::string>(view.properties, "driver_version")) return version;
  }
  return std::nullopt;
}

std::span<const TrackedNodeValue> tracked_node_values() { return kTrackedNodeValues; }

std::string clip(std::string_view text, std::size_t longest) {
  return text.size() <= longest ? std::string(text) : valid_utf8(text.substr(0, longest)) + "…";
}

OptionalText clip_known(const OptionalText& text) {
  return text ? OptionalText(clip(*text)) : std::nullopt;
}

}  // namespace gpuinv::collector
