#pragma once

// The highest error counts that were read of each card. A reboot resets most of them, and a maker
// asks for them when the card is returned, which may be long after its reports have expired.

#include "collector/model/facts.h"

namespace gpuinv::collector {

// A flag that is set counts as 1.
struct ErrorCount {
  std::uint64_t value = 0;
  std::string read_at;  // When it last had that value, by the node's clock.
};

// Keyed by the counters' names in the inventory.
using ErrorCounts = std::map<std::string, ErrorCount>;

struct CardErrors {
  std::string id;
  OptionalText serial;  // Tells apart cards that have had the same id, where that is no UUID.
  ErrorCounts counts;
};

// The counts of each GPU and adapter that has any.
std::vector<CardErrors> errors_in(const Inventory& inventory);

// Whether this JSON pointer into an inventory names one of those counts.
bool points_to_errors(std::string_view pointer);

// The order in which readings are added makes no difference.
void keep_highest(ErrorCounts& highest, const ErrorCounts& read);
void keep_highest(std::vector<CardErrors>& highest, const std::vector<CardErrors>& read);

}  // namespace gpuinv::collector
