#include "base/spelling.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace gpuinv {
namespace {

// Letters added, dropped, changed, or swapped with their neighbour.
std::size_t slips_between(std::string_view one, std::string_view other) {
  std::vector table(one.size() + 1, std::vector<std::size_t>(other.size() + 1));
  for (std::size_t i = 0; i <= one.size(); ++i) {
    for (std::size_t j = 0; j <= other.size(); ++j) {
      std::size_t& slips = table[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      slips = std::min({table[i - 1][j] + 1, table[i][j - 1] + 1,
                        table[i - 1][j - 1] + (one[i - 1] == other[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && one[i - 1] == other[j - 2] && one[i - 2] == other[j - 1]) {
        slips = std::min(slips, table[i - 2][j - 2] + 1);
      }
    }
  }
  return table.back().back();
}

}  // namespace

std::optional<std::string> closest_word(std::string_view word,
                                        const std::vector<std::string>& known) {
  constexpr std::size_t kMostSlips = 3;
  constexpr std::size_t kShortestStart = 4;
  const std::string typed = to_lower(word);
  std::size_t fewest = std::clamp<std::size_t>(typed.size() / 3, 1, kMostSlips) + 1;
  std::optional<std::string> closest;
  for (const std::string& candidate : known) {
    if (typed.size() > candidate.size() + kMostSlips) continue;
    const std::string lower = to_lower(candidate);
    if (const std::size_t slips = slips_between(typed, lower); slips < fewest) {
      fewest = slips;
      closest = candidate;
    } else if (!closest && typed.size() >= kShortestStart && lower.starts_with(typed)) {
      closest = candidate;
    }
  }
  return closest;
}

std::string did_you_mean(std::string_view word, const std::vector<std::string>& known) {
  const auto closest = closest_word(word, known);
  return closest ? fmt::format(" (did you mean '{}'?)", one_line(*closest)) : "";
}

}  // namespace gpuinv
