#pragma once

// Keeps the node's lists of its GPUs and its adapters current, and says which of them a device or a
// fault belongs to. inventory/cards.h decides which card is which.

#include "scan/capture.h"
#include "sources/node_memory/marks.h"

namespace gpuinv {

// Whether the inventory has one of these cards, going by their UUIDs.
bool shares_a_card(const std::vector<RememberedCard>& cards, const Inventory& inventory);

// Notes where each card is now, which are new, and which have gone with no other in their place.
void update_cards(const Inventory& inventory, NodeMemory& memory);

// Gives each device that reports no identity the id, serial and name of its remembered card.
void name_silent_devices(const NodeMemory& memory, Inventory& inventory);

// Adds a forgotten GPU or adapter to `removed`, so that a collector does not report it missing.
void note_removal(const CardIdentity& card, NodeMemory& memory);

// Takes a card off `removed` once it is back, or if it is known only by a place now taken.
void prune_removals(NodeMemory& memory);

// After update_cards: null for a card that is gone.
const Device* device_of(const RememberedCard& card, const Inventory& inventory);

// Null where it was none of the cards that are remembered.
const RememberedCard* card_of(const Fault& fault, const NodeMemory& memory);

// What was in use belongs to the slot and its cable, so a new card inherits that.
void update_adapters(const Capture& capture, const Inventory& inventory, NodeMemory& memory);

// For `gpuinv clear`. Adapters that are still there are learnt anew.
void forget_adapters(const Subject& subject, NodeMemory& memory);

// After update_adapters: gives each port its past, and lists the adapters that have gone.
void fill_adapters(const Capture& capture, const NodeMemory& memory, Inventory& inventory);

}  // namespace gpuinv
