#include "render/slurm/hostlist.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace gpuinv {
namespace {

// Slurm pads a range to the width of its lower bound, so 09 is followed by 10, and 9 is too.
bool follows(std::string_view previous, std::string_view next) {
  return parse_number<int>(next) == *parse_number<int>(previous) + 1 &&
         (next.size() == previous.size() || (next.front() != '0' && previous.front() == '9'));
}

std::string fold_numbers(std::vector<std::string_view>& numbers) {
  constexpr std::ptrdiff_t kLongestRange = 16384;  // Slurm refuses very long ones.
  std::ranges::sort(numbers, {}, [](auto number) { return std::pair(number.size(), number); });
  std::vector<std::string> ranges;
  for (auto first = numbers.begin(), end = first; first != numbers.end(); first = end) {
    for (++end; end != numbers.end() && end - first < kLongestRange && follows(end[-1], *end);)
      ++end;
    ranges.emplace_back(*first);
    if (end - first > 1) ranges.back().append("-").append(end[-1]);
  }
  return numbers.size() == 1 ? ranges.front() : "[" + join(ranges, ",") + "]";
}

}  // namespace

std::string fold_hostlist(const std::vector<std::string_view>& names) {
  constexpr std::size_t kMostDigits = 9;
  std::map<std::string_view, std::vector<std::string_view>> numbers_by_prefix;
  std::vector<std::string> entries;
  for (const std::string_view name : names) {
    const std::size_t start = name.find_last_not_of("0123456789") + 1;
    if (start == 0 || start == name.size() || name.size() - start > kMostDigits) {
      entries.emplace_back(name);
    } else {
      numbers_by_prefix[name.substr(0, start)].push_back(name.substr(start));
    }
  }
  for (auto& [prefix, numbers] : numbers_by_prefix) {
    entries.push_back(std::string(prefix) + fold_numbers(numbers));
  }
  std::ranges::sort(entries);
  return join(entries, ",");
}

}  // namespace gpuinv
