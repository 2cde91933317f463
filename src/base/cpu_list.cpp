#include "base/cpu_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace gpuinv {

std::set<int> parse_cpu_list(std::string_view text) {
  std::vector<std::pair<int, int>> ranges;
  for (const std::string& range : split(text, ",")) {
    const auto dash = range.find('-');
    const auto first = parse_number<std::uint16_t>(range.substr(0, dash));
    const auto last =
        dash == std::string::npos ? first : parse_number<std::uint16_t>(range.substr(dash + 1));
    if (!first || !last || *last < *first) return {};
    ranges.emplace_back(*first, *last);
  }
  std::ranges::sort(ranges);  // So that overlapping ranges are walked once.
  std::set<int> cpus;
  int next = 0;
  for (const auto& [first, last] : ranges) {
    for (next = std::max(next, first); next <= last; ++next) cpus.insert(cpus.end(), next);
  }
  return cpus;
}

std::string format_cpu_list(const std::set<int>& cpus) {
  std::vector<std::string> ranges;
  for (auto cpu = cpus.begin(); cpu != cpus.end();) {
    const int first = *cpu;
    int last = first;
    while (++cpu != cpus.end() && *cpu == last + 1) ++last;
    ranges.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  return join(ranges, ",");
}

}  // namespace gpuinv
