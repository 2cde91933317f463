#include "inventory/diff.h"

#include <fmt/core.h>

#include "base/find.h"
#include "base/text.h"
#include "inventory/cards.h"
#include "inventory/fabric.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"

namespace gpuinv {
namespace {

// While its driver is silent, a device's memory and layout come from other sources or from none.
bool answers(const Device& device) {
  return device.presence.value_or(Presence::answering) == Presence::answering;
}

// Whether every source that showed the device in one inventory has answered in this one.
bool would_show(const Inventory& inventory, const Device& device) {
  if (is_dump(inventory)) {
    // Only the bus of a bug report shows a card that does not answer.
    return !why_list_is_partial(inventory) && !is_left_out_of_dump(inventory, device) &&
           (answers(device) || probe_is_ok(inventory, kPciProbe));
  }
  if (device.pci && device.pci->class_code) return probe_is_ok(inventory, kPciProbe);
  const auto answered = [&](const ProbeName& name) {
    const Probe* probe = find_probe(inventory, name);
    return probe != nullptr && !has_broken(*probe) && probe->status != ProbeStatus::skipped;
  };
  return (!device.nvidia || answered(kNvmlProbe)) && (!device.cuda || answered(kCudaProbe)) &&
         (!device.amd || answered(kKfdProbe)) && (device.opencl.empty() || answered(kOpenClProbe));
}

bool would_show(const Inventory& inventory, const Adapter&) { return saw_adapters(inventory); }

std::string nameplate(const std::string& model, const auto& part) {
  return fmt::format("{} ({}{})", model, part.id, part.serial ? ", serial " + *part.serial : "");
}

std::string nameplate_of(const Device& is) { return nameplate(is.name.value_or("a device"), is); }
std::string nameplate_of(const Adapter& is) {
  return nameplate(is.model.value_or("an adapter"), is);
}

OptionalText layout_of(const Device& device) {
  if (!answers(device)) return std::nullopt;
  std::map<std::string, int> counts;
  for (const Partition& partition : device.partitions) {
    const std::string kind(partition.kind ? name_of(*partition.kind) : "partition");
    ++counts[partition.profile.value_or(kind)];
  }
  const auto parts =
      as_texts(counts, [](auto& one) { return fmt::format("{} x {}", one.second, one.first); });
  if (!parts.empty()) return join(parts, ", ");
  return has_mig_enabled(device) ? "MIG without instances" : "whole";
}

template <auto count_in>
OptionalText count_if_answering(const Device& device) {
  const auto count = count_in(device);
  return count && answers(device) ? OptionalText(std::to_string(*count)) : std::nullopt;
}

constexpr Watched kWatched[] = {
    {ChangeKind::vbios_changed, "VBIOS", [](const Device& device) { return device.vbios; }},
    {ChangeKind::partitions_changed, "MIG or partition layout", layout_of},
    {ChangeKind::ecc_changed, "ECC mode", ecc_mode_of},
    {ChangeKind::memory_changed, "memory in bytes",
     [](const Device& device) {
       // A CPU device's memory is the host's, whose size drifts.
       if (!answers(device) || !device.memory_bytes || device.type == DeviceType::cpu) {
         return OptionalText();
       }
       return OptionalText(std::to_string(*device.memory_bytes));
     }},
    {ChangeKind::links_changed, "links to other GPUs", count_if_answering<links_up>},
    {ChangeKind::memory_repaired, "remapped rows", count_if_answering<remapped_rows>},
    {ChangeKind::memory_repaired, "retired pages", count_if_answering<retired_pages>},
    {ChangeKind::state_changed, "state",
     [](const Device& device) { return OptionalText(name_of(device.state)); }},
};

class ChangeList {
 public:
  template <class Part>
  void add(ChangeKind kind, const Part& part, OptionalText before, OptionalText after,
           std::string_view what) {
    Change& change = list.emplace_back(Change{kind, {}, {}, std::move(before), std::move(after)});
    if (part.pci) change.address = part.pci->address;
    if constexpr (std::same_as<Part, Device>) {
      change.device = part.id;
      change.message = fmt::format("{}: {}", place_of(part), what);
    } else {
      change.adapter = part.id;
      change.message = fmt::format("{}: {}", title_of(part), what);
    }
  }

  void replaced(ChangeKind kind, const auto& was, const auto& is) {
    add(kind, is, was.id, is.id,
        fmt::format("replaced {} with {}", nameplate_of(was), nameplate_of(is)));
  }

  void watch(ChangeKind kind, const auto& part, std::string_view label, const OptionalText& before,
             const OptionalText& after) {
    if (differs(before, after))
      add(kind, part, before, after,
          fmt::format("{} changed from {} to {}", label, *before, *after));
  }

  std::vector<Change> list;
};

// A dump counts MIG instances, but does not tell their profiles.
bool may_be_split_alike(const Device& was, const Device& is) {
  const auto lacks_profiles = [](const Device& device) {
    return has_mig_enabled(device) && std::ranges::none_of(device.partitions, [](auto& part) {
             return part.profile.has_value();
           });
  };
  return !is.partitions.empty() && was.partitions.size() == is.partitions.size() &&
         (lacks_profiles(was) || lacks_profiles(is));
}

void compare(const Device& was, const Device& is, bool same_card, ChangeList& changes) {
  if (!same_card) {
    changes.replaced(ChangeKind::device_replaced, was, is);
  } else if (was.pci && is.pci && was.pci->address != is.pci->address) {
    changes.add(ChangeKind::device_moved, is, place_of(was), place_of(is),
                fmt::format("{} moved here from {}", nameplate_of(is), place_of(was)));
  }
  for (const Watched& watched : kWatched) {
    if (watched.kind == ChangeKind::partitions_changed && may_be_split_alike(was, is)) continue;
    if (same_card || watched.kind == ChangeKind::state_changed)
      changes.watch(watched.kind, is, watched.label, watched.read(was), watched.read(is));
  }
}

OptionalText condition_of(const AdapterPort& port) {
  if (!port.state) return std::nullopt;
  const std::string state(name_of(*port.state));
  return port.gbps ? fmt::format("{} at {:g} Gb/s", state, *port.gbps) : state;
}

void compare(const Adapter& was, const Adapter& is, bool same_card, ChangeList& changes) {
  if (!same_card) {
    changes.replaced(ChangeKind::adapter_replaced, was, is);
  } else {
    if (was.pci && is.pci)
      changes.watch(ChangeKind::adapter_moved, is, "address", place_of(was), place_of(is));
    changes.watch(ChangeKind::firmware_changed, is, "firmware", was.firmware, is.firmware);
  }
  changes.watch(ChangeKind::adapter_renamed, is, "name", was.name, is.name);
  for (const AdapterPort& port : is.ports) {
    const AdapterPort* before = find_by(was.ports, &AdapterPort::port, port.port);
    // A file may repeat a number, and then only the first counts.
    if (before != nullptr && &port == find_by(is.ports, &AdapterPort::port, port.port)) {
      changes.watch(ChangeKind::port_changed, is, fmt::format("port {}", port.port),
                    condition_of(*before), condition_of(port));
    }
  }
}

template <class Part>
void diff_parts(const Inventory& before, const Inventory& after,
                std::vector<Part> Inventory::*parts, ChangeKind added, ChangeKind removed,
                ChangeList& changes) {
  const auto cards_in = [&](const Inventory& inventory) {
    std::vector<Card> cards;
    for (const Part& part : inventory.*parts) cards.push_back(card_of(part));
    return cards;
  };
  for (const CardMatch& match : match_cards(cards_in(before), cards_in(after))) {
    const Part* was = match.known ? &(before.*parts)[*match.known] : nullptr;
    const Part* is = match.seen ? &(after.*parts)[*match.seen] : nullptr;
    const bool same_card = match.fate == CardFate::same;
    // "Replaced" takes one address and two ids. Any other swap is a removal and an addition.
    if (same_card || (match.fate == CardFate::replaced && place_of(*was) == place_of(*is) &&
                      card_of(*was).is_named && card_of(*is).is_named)) {
      compare(*was, *is, same_card, changes);
      continue;
    }
    if (was != nullptr && would_show(after, *was))
      changes.add(removed, *was, was->id, {}, "removed " + nameplate_of(*was));
    if (is != nullptr && would_show(before, *is))
      changes.add(added, *is, {}, is->id, "added " + nameplate_of(*is));
  }
}

}  // namespace

std::span<const Watched> watched_values() { return kWatched; }

bool differs(const OptionalText& before, const OptionalText& after) {
  return before && after && to_lower(*before) != to_lower(*after);
}

std::vector<Change> diff(const Inventory& before, const Inventory& after) {
  ChangeList changes;
  for (const SoftwarePart& part : software_parts()) {
    const OptionalText& was = before.software.*part.version;
    const OptionalText& is = after.software.*part.version;
    if (part.changes.empty() || !differs(was, is)) continue;
    const auto message = fmt::format("{} driver changed from {} to {}", part.changes, *was, *is);
    changes.list.push_back({ChangeKind::driver_changed, {}, {}, was, is, message});
  }
  using enum ChangeKind;
  diff_parts(before, after, &Inventory::devices, device_added, device_removed, changes);
  diff_parts(before, after, &Inventory::adapters, adapter_added, adapter_removed, changes);
  return std::move(changes.list);
}

}  // namespace gpuinv
