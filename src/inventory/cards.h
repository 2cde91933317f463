#pragma once

// Follows a node's cards, GPUs or adapters, from one scan to the next. The node's memory, the
// collector and `diff` all go by it, so that they never disagree on which card is which.

#include <span>

#include "inventory/inventory.h"

namespace gpuinv {

// What tells one card from another.
struct Card {
  std::string id;
  bool is_named = false;  // The id is the card's own, and was not made from its place.
  std::optional<PciAddress> address;
  OptionalText slot;
  OptionalText serial;
  OptionalText product;  // Its PCI ids, as "10de:2330".
  std::string kind;      // Only a card of the same kind can replace it from another slot.
  bool is_gone = false;  // The latest scan did not have it.

  bool operator==(const Card&) const = default;
};

Card card_of(const Device& device);
Card card_of(const Adapter& adapter);

enum class CardFate {
  same,      // A known card is still there or back, perhaps at another address.
  replaced,  // Another card has taken its place, or replaces it from another slot.
  added,
  gone,
};

struct CardMatch {
  CardFate fate = CardFate::same;
  std::optional<std::size_t> known;  // Its position among the known cards, unless it was added.
  std::optional<std::size_t> seen;   // Its position among the scan's cards, unless it is gone.
  Card card;                         // What is known from now on; if replaced, of the new card.
};

// One match for each card of the scan, in its order, and then one for each that is gone. The cards
// of the result, in that order, are the `known` of the next call. A device that reports no identity
// counts as the last card that answered in its place, until another answers there or it turns out
// to be another product.
std::vector<CardMatch> match_cards(std::span<const Card> known, std::span<const Card> seen);

// Whether a finding's `device` or `adapter` means this card. A node that does not remember a card
// calls it by its address.
bool is_called(const Card& card, std::string_view id);

// The ids of the absent cards whose absence the node calls intended: those that were cleared, and
// those that it remembers and the site does not expect. A card that it does not mention is not one
// of them, since the node may only have lost its memory.
std::vector<std::string> cards_meant_to_go(const Inventory& inventory);

// The id of a device at this address that has no other.
std::string device_id_at(const PciAddress& address);

}  // namespace gpuinv
