#include "collector/model/error_counts.h"

#include <algorithm>

#include "collector/model/observation.h"
#include "inventory/device_fields.h"

namespace gpuinv::collector {
namespace {

// The limits for one node, over all the time that it has reported.
constexpr std::size_t kMostCardsCounted = 4 * kMostDevices;
constexpr std::size_t kMostCounts = 64;

bool names_errors(std::string_view key) {
  static constexpr std::string_view kWords[] = {"errors",    "replays", "remap", "retir",
                                                "spare_row", "repair",  "page",  "links_down"};
  return std::ranges::any_of(kWords, [&](auto word) { return key.find(word) != key.npos; });
}

// Reads the counts from any struct that has a `fields` list, so a new count needs no line here.
void add_counts_of(const auto& part, const std::string& time, ErrorCounts& counts) {
  fields(part, [&]<class Value>(const char* key, const Value& value, const auto&...) {
    if constexpr (requires {
                    requires std::integral<typename Value::value_type>;
                    value.has_value();
                  }) {
      const auto number = static_cast<std::int64_t>(value.value_or(0));
      const bool is_unset_flag = std::same_as<Value, std::optional<bool>> && number == 0;
      if (value && number >= 0 && !is_unset_flag && names_errors(key)) {
        counts[key] = {static_cast<std::uint64_t>(number), time};
      }
    }
  });
}

}  // namespace

std::vector<CardErrors> errors_in(const Inventory& inventory) {
  const std::string time = clip(inventory.collected_at);
  std::vector<CardErrors> cards;
  for (const Device& device : inventory.devices) {
    CardErrors& card = cards.emplace_back(CardErrors{clip(device.id), clip_known(device.serial)});
    add_counts_of(device.readings, time, card.counts);
    if (device.nvidia) add_counts_of(device.nvidia->memory_repair, time, card.counts);
    if (device.amd) add_counts_of(*device.amd, time, card.counts);
  }
  for (const Adapter& adapter : inventory.adapters) {
    CardErrors& card = cards.emplace_back(CardErrors{clip(adapter.id), clip_known(adapter.serial)});
    for (const AdapterPort& port : adapter.ports) {
      for (const auto& [name, value] : port.counters) {
        if (value < 0) continue;
        keep_highest(card.counts, {{clip(name), {static_cast<std::uint64_t>(value), time}}});
      }
    }
  }
  std::erase_if(cards, [](const CardErrors& card) { return card.counts.empty(); });
  return cards;
}

bool points_to_errors(std::string_view pointer) {
  const std::size_t key = pointer.rfind('/') + 1;
  const std::string_view owner = pointer.substr(0, key);
  // These have the names of the counts, but go on changing long after an error.
  if (owner.ends_with("/errors_per_minute/") || owner.ends_with("/rises/")) return false;
  return owner.ends_with("/counters/") || names_errors(pointer.substr(key));
}

void keep_highest(ErrorCounts& highest, const ErrorCounts& read) {
  for (const auto& [name, count] : read) {
    if (highest.size() >= kMostCounts && !highest.contains(name)) continue;
    ErrorCount& known = highest[name];
    if (std::tie(count.value, count.read_at) > std::tie(known.value, known.read_at)) known = count;
  }
}

void keep_highest(std::vector<CardErrors>& highest, const std::vector<CardErrors>& read) {
  for (const CardErrors& card : read) {
    const auto known = std::ranges::find_if(highest, [&](const CardErrors& one) {
      return one.id == card.id && one.serial == card.serial;
    });
    if (known != highest.end()) {
      keep_highest(known->counts, card.counts);
    } else if (highest.size() < kMostCardsCounted) {
      highest.push_back(card);
    }
  }
}

}  // namespace gpuinv::collector
