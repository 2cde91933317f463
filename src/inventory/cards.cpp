#include "inventory/cards.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/find.h"
#include "base/text.h"
#include "inventory/diff.h"
#include "inventory/fabric.h"
#include "inventory/queries.h"

namespace gpuinv {
namespace {

Card placed_at(const std::optional<Pci>& pci, Card card) {
  if (!pci) return card;
  card.address = pci->address;
  card.slot = pci->slot;
  if (pci->vendor_id && pci->device_id) card.product = *pci->vendor_id + ':' + *pci->device_id;
  return card;
}

bool may_be_one_card(const Card& was, const Card& is) {
  if (was.is_named && is.is_named) return !differs(was.id, is.id);
  return !differs(was.serial, is.serial) && !differs(was.product, is.product);
}

bool keeps_its_id(const Card& was, const Card& is) {
  // Since it went, another card may have had the address that its id was made from.
  if (was.is_gone && was.address && !was.is_named) return false;
  return was.is_named == is.is_named && !differs(was.id, is.id) && may_be_one_card(was, is);
}

bool keeps_its_address(const Card& was, const Card& is) {
  return was.address && was.address == is.address;
}

bool keeps_its_slot(const Card& was, const Card& is) { return was.slot && was.slot == is.slot; }

bool keeps_its_place(const Card& was, const Card& is) {
  return keeps_its_address(was, is) && !differs(was.slot, is.slot);
}

// The buses were numbered anew. Or the card has left the bus, and its driver still counts it but
// knows neither its UUID nor its address.
bool has_shifted(const Card& was, const Card& is) {
  return (!was.is_gone || !is.address) && was.kind == is.kind && may_be_one_card(was, is);
}

bool is_of_its_kind(const Card& was, const Card& is) { return was.kind == is.kind; }

// From the best evidence to the least. A slot comes before a bare address, because addresses shift
// when a firmware update or a missing card makes the machine number its buses anew.
constexpr bool (*kEvidenceOfPlace[])(const Card&, const Card&) = {
    keeps_its_id, keeps_its_place, keeps_its_slot, keeps_its_address, has_shifted, is_of_its_kind};

Card with_what_is_known(const Card& was, Card is) {
  if (!is.is_named && (was.is_named || !is.address)) {
    is.id = was.id;
    is.is_named = was.is_named;
  }
  if (!is.address || is.address == was.address) fill(is.slot, was.slot);
  fill(is.address, was.address);
  fill(is.serial, was.serial);
  fill(is.product, was.product);
  return is;
}

}  // namespace

Card card_of(const Device& device) {
  return placed_at(
      device.pci, {.id = device.id,
                   .is_named = device.uuid == device.id || (device.pci && names_a_card(device.id)),
                   .serial = device.serial,
                   .kind = fmt::format("{} {}", device.vendor.value_or(""), name_of(device.type))});
}

Card card_of(const Adapter& adapter) {
  Card card = placed_at(
      adapter.pci, {.id = adapter.id, .is_named = has_own_id(adapter), .serial = adapter.serial});
  // A new network card for storage or management does not make up for one of the compute fabric.
  card.kind = card.product.value_or("");
  return card;
}

std::vector<CardMatch> match_cards(std::span<const Card> known, std::span<const Card> seen) {
  std::vector<CardMatch> matches;
  matches.reserve(seen.size());
  for (std::size_t index = 0; index < seen.size(); ++index)
    matches.push_back({.fate = CardFate::added, .seen = index, .card = seen[index]});
  std::vector<std::size_t> left(known.size());
  for (std::size_t index = 0; index < known.size(); ++index) left[index] = index;

  for (const auto evidence : kEvidenceOfPlace) {
    for (CardMatch& match : matches) {
      if (match.known) continue;
      const auto found = std::ranges::find_if(
          left, [&](std::size_t index) { return evidence(known[index], match.card); });
      if (found == left.end()) continue;
      const Card& was = known[*found];
      const bool is_same = evidence != is_of_its_kind && may_be_one_card(was, match.card);
      match.fate = is_same ? CardFate::same : CardFate::replaced;
      match.known = *found;
      if (is_same) match.card = with_what_is_known(was, std::move(match.card));
      left.erase(found);
    }
  }
  for (const std::size_t index : left) {
    matches.push_back({.fate = CardFate::gone, .known = index, .card = known[index]});
    matches.back().card.is_gone = true;
  }
  return matches;
}

bool is_called(const Card& card, std::string_view id) {
  return id == card.id || (card.address && (id == device_id_at(*card.address) ||
                                            id == adapter_id_at(to_string(*card.address))));
}

std::vector<std::string> cards_meant_to_go(const Inventory& inventory) {
  std::vector<std::string> ids = as_texts(inventory.removed_cards, &CardIdentity::id);
  // Without the bus, nothing is known to be absent.
  if (why_broken(inventory, kPciProbe)) return ids;
  for (const CardIdentity& card : inventory.vanished_devices) {
    // A finding of release 0.2.0 names no card, and one from `expect` may name only a place.
    const auto misses_it = [&](const Finding& finding) {
      return finding.code.text == "device_missing" &&
             (!finding.device || finding.device == card.id || !names_a_card(*finding.device));
    };
    if (std::ranges::none_of(inventory.findings, misses_it)) ids.push_back(card.id);
  }
  return ids;
}

std::string device_id_at(const PciAddress& address) { return "pci-" + to_string(address); }

}  // namespace gpuinv
