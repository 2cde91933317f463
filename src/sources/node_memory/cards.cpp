#include "sources/node_memory/cards.h"

#include "base/find.h"
#include "health/policy.h"
#include "inventory/cards.h"
#include "inventory/queries.h"

namespace gpuinv {
namespace {

std::vector<Card> known_cards(const NodeMemory& memory) {
  std::vector<Card> cards;
  for (const RememberedCard& card : memory.cards) {
    const CardIdentity& identity = card.identity;
    cards.push_back({.id = identity.id,
                     .is_named = names_a_card(identity.id),
                     .address = identity.pci_address,
                     .slot = identity.slot,
                     .serial = identity.serial,
                     .product = card.pci_ids.size() > 1 ? OptionalText(card.pci_ids) : std::nullopt,
                     .kind = card.kind,
                     .is_gone = card.is_gone});
  }
  return cards;
}

// The devices that are cards, and what the memory makes of each.
struct Sighting {
  std::vector<std::size_t> devices;  // Positions in the inventory, for CardMatch::seen.
  std::vector<CardMatch> matches;
};

Sighting sight_cards(const NodeMemory& memory, const Inventory& inventory) {
  Sighting sighting;
  std::vector<Card> seen;
  for (std::size_t position = 0; position < inventory.devices.size(); ++position) {
    const Device& device = inventory.devices[position];
    // A driver still lists a lost card that has left the bus, but without its address.
    if (!device.pci && device.presence == Presence::answering) continue;
    sighting.devices.push_back(position);
    seen.push_back(card_of(device));
  }
  std::vector<Card> known = known_cards(memory);
  for (Card& card : known) {
    // Release 0.2.0 did not store the kind, but one product is of one kind.
    const Card* alike = find_by(seen, &Card::product, card.product);
    if (card.kind.empty() && alike != nullptr) card.kind = alike->kind;
  }
  sighting.matches = match_cards(known, seen);
  return sighting;
}

RememberedCard seen_as(RememberedCard card, const Card& now, const Device& device,
                       const OptionalText& boot_id) {
  CardIdentity& identity = card.identity;
  identity.id = now.id;
  identity.pci_address = *now.address;
  identity.slot = now.slot;
  identity.serial = now.serial;
  if (device.location) identity.location = device.location;
  if (device.part_number) identity.part_number = device.part_number;
  if (device.name && (!identity.name || device.presence == Presence::answering))
    identity.name = device.name;
  card.pci_ids = now.product.value_or("");
  card.kind = now.kind;
  const bool is_new_boot = std::exchange(card.boot_id, boot_id) != boot_id;
  if (is_new_boot) card.samples.clear();
  if (is_new_boot) card.fabric_wait_began_ms = card.held_by_heat_since_ms = std::nullopt;
  card.is_presumed = device.uuid != now.id && (is_new_boot || card.is_presumed);
  card.is_for_jobs = !is_exempt(device) && device.presence != Presence::other_driver;
  card.is_gone = false;
  return card;
}

// The cards were swapped before this boot, so what the log has held against the old one since then
// was the new one's.
void hand_over_faults(const RememberedCard& old, const Card& now, NodeMemory& memory) {
  if (!old.is_presumed || old.boot_id != memory.log.boot_id) return;
  for (LoggedFault& logged : memory.faults) {
    Fault& fault = logged.fault;
    if (fault.boot_id == memory.log.boot_id && fault.device == old.identity.id &&
        is_same_card(fault.pci_address, now.address))
      fault.device = now.id;
  }
}

// A guest that starts on another host gets other cards, and may have been given fewer.
bool is_on_another_host(const NodeMemory& memory, const std::vector<CardMatch>& matches) {
  const auto has = [&](CardFate fate) { return find_by(matches, &CardMatch::fate, fate); };
  return memory.machine.is_virtual && has(CardFate::replaced) != nullptr &&
         has(CardFate::same) == nullptr;
}

}  // namespace

bool shares_a_card(const std::vector<RememberedCard>& cards, const Inventory& inventory) {
  return std::ranges::any_of(cards, [&](const RememberedCard& card) {
    return names_a_card(card.identity.id) && find_device(inventory, card.identity.id) != nullptr;
  });
}

void update_cards(const Inventory& inventory, NodeMemory& memory) {
  const auto [devices, matches] = sight_cards(memory, inventory);
  const bool misses_none = is_on_another_host(memory, matches);
  const std::vector<RememberedCard> before = std::exchange(memory.cards, {});
  for (const CardMatch& match : matches) {
    RememberedCard card = match.known ? before[*match.known] : RememberedCard{};
    if (match.fate == CardFate::gone) {
      card.is_gone = true;
      if (card.is_for_jobs && !misses_none) {
        memory.cards.push_back(std::move(card));
      } else {
        note_removal(card.identity, memory);
      }
    } else if (match.card.address) {
      if (match.fate == CardFate::replaced)
        hand_over_faults(std::exchange(card, {}), match.card, memory);
      card.identity.last_seen = inventory.collected_at;
      const Device& device = inventory.devices[devices[*match.seen]];
      memory.cards.push_back(seen_as(std::move(card), match.card, device, memory.log.boot_id));
    }
  }
}

void name_silent_devices(const NodeMemory& memory, Inventory& inventory) {
  const auto [devices, matches] = sight_cards(memory, inventory);
  for (const CardMatch& match : matches) {
    if (match.fate != CardFate::same) continue;
    Device& device = inventory.devices[devices[*match.seen]];
    // Jobs may be given a device in these states, so its id must not be a guess.
    if (device.presence == Presence::answering || device.presence == Presence::bus_only) continue;
    const CardIdentity& known = memory.cards[*match.known].identity;
    for (Device& other : inventory.devices) {
      if (Link* link = find_by(other.links, &Link::peer, device.id)) link->peer = match.card.id;
    }
    device.id = match.card.id;
    fill(device.serial, known.serial);
    fill(device.part_number, known.part_number);
    fill(device.name, known.name);
    fill(device.location, known.location);
    if (device.pci) fill(device.pci->slot, known.slot);
  }
}

void note_removal(const CardIdentity& card, NodeMemory& memory) {
  constexpr std::size_t kMostRemovals = 256;
  std::erase_if(memory.removed, [&](const CardIdentity& other) { return other.id == card.id; });
  if (memory.removed.size() >= kMostRemovals) memory.removed.erase(memory.removed.begin());
  memory.removed.push_back(card);
}

void prune_removals(NodeMemory& memory) {
  const auto prune = [&](const std::string& id, const PciAddress& address, bool is_gone) {
    std::erase_if(memory.removed, [&](const CardIdentity& card) {
      return card.id == id || (!is_gone && !names_a_card(card.id) && card.pci_address == address);
    });
  };
  for (const RememberedCard& card : memory.cards)
    prune(card.identity.id, card.identity.pci_address, card.is_gone);
  for (const KnownAdapter& adapter : memory.adapters)
    prune(adapter.id, adapter.pci_address, adapter.is_gone);
}

const Device* device_of(const RememberedCard& card, const Inventory& inventory) {
  if (card.is_gone) return nullptr;
  const Device* device = find_device(inventory, card.identity.id);
  return device != nullptr ? device : device_at(inventory, card.identity.pci_address);
}

const RememberedCard* card_of(const Fault& fault, const NodeMemory& memory) {
  if (fault.component) return nullptr;
  const bool is_named = fault.device && names_a_card(*fault.device);
  const RememberedCard* at_its_address = nullptr;
  for (const RememberedCard& card : memory.cards) {  // Those that are here come first.
    if (is_named && card.identity.id == fault.device) return &card;
    // Another boot may have had another card there.
    const bool may_be = fault.device
                            ? !is_named || !names_a_card(card.identity.id)
                            : fault.boot_id == memory.log.boot_id || fault.boot_id == card.boot_id;
    if (at_its_address == nullptr && may_be &&
        is_same_card(fault.pci_address, card.identity.pci_address)) {
      at_its_address = &card;
    }
  }
  return at_its_address;
}

}  // namespace gpuinv
