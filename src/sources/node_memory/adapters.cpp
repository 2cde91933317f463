// What the node remembers of its adapters: which ports were in use, how fast, and their counters.

#include "health/adapters.h"

#include <cmath>

#include "base/find.h"
#include "inventory/cards.h"
#include "inventory/queries.h"
#include "sources/node_memory/cards.h"
#include "sources/node_memory/rates.h"
#include "sources/node_memory/recall.h"
#include "sources/rdma/source.h"

namespace gpuinv {
namespace {

constexpr Sampling kPortSampling{.minutes_apart = 240, .most = 3};

Card card_of_known(const KnownAdapter& known) {
  Card card = card_of(Adapter{.id = known.id,
                              .pci = Pci{.address = known.pci_address,
                                         .vendor_id = known.vendor_id,
                                         .device_id = known.device_id,
                                         .slot = known.slot}});
  card.is_gone = known.is_gone;
  return card;
}

// With what its id was made of, so that --anonymize knows to replace that.
CardIdentity identity_of_known(const KnownAdapter& known) {
  return {.id = known.id, .pci_address = known.pci_address, .serial = known.own_id};
}

void see_port(const Adapter& adapter, const AdapterPort& port, KnownPort& known) {
  if (!port.is_active()) return;
  known.was_active = true;
  // The rate of EFA is a constant of its driver's release.
  if (adapter.kind != AdapterKind::efa) known.best_gbps = std::max(known.best_gbps, port.gbps);
}

KnownAdapter see_adapter(KnownAdapter known, const Adapter& adapter, const Inventory& inventory,
                         const Fabric& fabric, std::int64_t clock_ms) {
  const Node& node = inventory.node;
  const bool counts_anew = known.id != adapter.id || known.boot_id != node.boot_id;
  if (known.device_id != adapter.pci->device_id) known.ports.clear();
  known.id = adapter.id;
  known.own_id = adapter.kind == AdapterKind::slingshot ? adapter.serial : adapter.guid;
  known.name = adapter.name;
  known.pci_address = adapter.pci->address;
  known.device_id = adapter.pci->device_id;
  known.vendor_id = adapter.pci->vendor_id;
  known.slot = adapter.pci->slot;
  known.boot_id = node.boot_id;
  // A cloud takes its guests' fast Ethernet functions away while it services the host.
  known.may_leave = is_guest(inventory) && adapter.kind == AdapterKind::roce;
  if (has_active_port(adapter))
    known.is_plain_ethernet = is_ethernet(adapter) && !carries_jobs_traffic(fabric, adapter);
  known.is_gone = false;
  for (const AdapterPort& port : adapter.ports) {
    KnownPort* own = find_by(known.ports, &KnownPort::port, port.port);
    if (own == nullptr) own = &known.ports.emplace_back(KnownPort{port.port});
    see_port(adapter, port, *own);
    // Old samples are dropped: a counter that rose while no scan ran may have risen months ago.
    std::erase_if(own->samples, [&](const Sample& sample) {
      return counts_anew ||
             minutes_since(sample, clock_ms) > kPortSampling.minutes_apart * kPortSampling.most;
    });
    if (!has_just_booted(node, kLinksSettle))
      add_sample(own->samples, {clock_ms, port.counters}, kPortSampling);
  }
  return known;
}

const Pci* find_on_bus(const Capture& capture, const PciAddress& address) {
  const auto* report = capture.report<RdmaReport>();
  if (report == nullptr) return nullptr;
  return find_by(report->other_network_functions, &Pci::address, address);
}

bool is_missed(const KnownAdapter& known, const Capture& capture, const Inventory& inventory) {
  const Pci* on_bus = find_on_bus(capture, known.pci_address);
  const bool is_lent = is_lent_to_a_pod(inventory, known.pci_address) ||
                       (on_bus != nullptr && is_not_a_compute_driver(on_bus->driver.value_or("")));
  // Its RDMA module may no longer be loaded, and it works as before.
  const bool is_still_ethernet = known.is_plain_ethernet && on_bus != nullptr && on_bus->driver;
  const bool is_bonded = std::ranges::any_of(inventory.adapters, [&](const Adapter& adapter) {
    return adapter.pci && is_same_card(adapter.pci->address, known.pci_address) &&
           adapter.name.find("bond") != std::string::npos;
  });
  return std::ranges::any_of(known.ports, &KnownPort::was_active) && !known.may_leave && !is_lent &&
         !is_bonded && !is_still_ethernet;
}

void fill_port(const KnownPort& known, std::int64_t clock_ms, AdapterPort& port) {
  port.was_active = known.was_active;
  port.best_gbps = known.best_gbps;
  if (known.samples.empty()) return;
  const Sample& then = known.samples.front();
  port.rise_minutes =
      static_cast<int>(std::clamp(std::ceil(minutes_since(then, clock_ms)), 0., 1e6));
  for (const auto& [name, count] : port.counters) {
    const auto before = then.counts.find(name);
    if (before != then.counts.end() && before->second >= 0 && count >= before->second)
      port.rises.emplace(name, count - before->second);
  }
}

}  // namespace

void update_adapters(const Capture& capture, const Inventory& inventory, NodeMemory& memory) {
  // A container sees only the adapters of its network namespace.
  if (!saw_adapters(inventory) || inventory.node.container == true) return;
  Adapters adapters;
  std::vector<Card> seen;
  for (const Adapter& adapter : inventory.adapters) {
    if (!adapter.pci) continue;
    adapters.push_back(&adapter);
    seen.push_back(card_of(adapter));
  }
  const Fabric fabric(inventory);
  const std::vector<KnownAdapter> before = std::exchange(memory.adapters, {});
  std::vector<Card> known_before;
  std::ranges::transform(before, std::back_inserter(known_before), card_of_known);
  for (const CardMatch& match : match_cards(known_before, seen)) {
    KnownAdapter known = match.known ? before[*match.known] : KnownAdapter{};
    if (match.seen) {
      memory.adapters.push_back(see_adapter(std::move(known), *adapters[*match.seen], inventory,
                                            fabric, clock_of(capture)));
    } else if (is_missed(known, capture, inventory)) {
      known.is_gone = true;
      memory.adapters.push_back(std::move(known));
    } else {
      note_removal(identity_of_known(known), memory);
    }
  }
}

void forget_adapters(const Subject& subject, NodeMemory& memory) {
  std::erase_if(memory.adapters, [&](const KnownAdapter& known) {
    const bool is_meant = subject.covers(known.id, known.pci_address);
    if (is_meant) note_removal(identity_of_known(known), memory);
    return is_meant;
  });
}

void fill_adapters(const Capture& capture, const NodeMemory& memory, Inventory& inventory) {
  if (!saw_adapters(inventory) || inventory.node.container == true) return;
  for (const KnownAdapter& known : memory.adapters) {
    if (known.is_gone) {
      std::erase_if(inventory.missing_adapters,
                    [&](auto& missing) { return missing.pci_address == known.pci_address; });
      inventory.missing_adapters.push_back({known.id, known.pci_address, known.name,
                                            find_on_bus(capture, known.pci_address) != nullptr});
    } else if (Adapter* adapter = find_by(inventory.adapters, &Adapter::id, known.id)) {
      for (const KnownPort& past : known.ports) {
        if (AdapterPort* port = find_by(adapter->ports, &AdapterPort::port, past.port))
          fill_port(past, clock_of(capture), *port);
      }
    }
  }
}

}  // namespace gpuinv
