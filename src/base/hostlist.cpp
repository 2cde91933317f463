#include "base/hostlist.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace gpuinv {
namespace {

constexpr std::size_t kMostDigits = 9;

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

bool HostOrder::operator()(std::string_view one, std::string_view other) const {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  // Takes the digits at the front, and gives them without leading zeros.
  const auto take_number = [&](std::string_view& text) {
    const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
    text.remove_prefix(digits.size());
    const std::string_view number =
        digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
    return std::pair(number.size(), number);
  };
  std::string_view left = one;
  std::string_view right = other;
  while (!left.empty() && !right.empty()) {
    if (is_digit(left.front()) && is_digit(right.front())) {
      const auto first = take_number(left);
      if (const auto second = take_number(right); first != second) return first < second;
    } else if (left.front() != right.front()) {
      return left < right;
    } else {
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
  }
  return left.size() == right.size() ? one < other : left.empty();
}

std::string fold_hostlist(const std::vector<std::string_view>& names) {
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

Hostlist::Hostlist(std::string_view text) {
  bool in_brackets = false;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '[' || text[at] == ']') in_brackets = text[at] == '[';
    if (in_brackets || (text[at] != ',' && text[at] != ' ' && text[at] != '\t')) continue;
    add(text.substr(start, at - start));
    start = at + 1;
  }
  add(text.substr(start));
}

std::vector<Hostlist::Range> Hostlist::read_ranges(std::string_view text) {
  std::vector<Range> ranges;
  for (const std::string& range : split(text, ",")) {
    const auto dash = range.find('-');
    const std::string lower = range.substr(0, dash);
    const auto first = parse_number<std::uint32_t>(lower);
    const auto last =
        dash == std::string::npos ? first : parse_number<std::uint32_t>(range.substr(dash + 1));
    if (!first || !last || *last < *first || lower.size() > 2 * kMostDigits) {
      throw Error("'{}' is no rising range of numbers", one_line(range.substr(0, 40)));
    }
    ranges.push_back({*first, *last, lower.size()});
  }
  if (ranges.empty()) throw Error("a pair of brackets is empty");
  return ranges;
}

void Hostlist::add(std::string_view text) {
  constexpr std::size_t kMostParts = 6;
  constexpr std::size_t kLongestText = 255;
  Entry entry;
  std::size_t count = 1;
  while (!text.empty()) {
    const auto open = std::min(text.find('['), text.size());
    const auto close = text.find(']');
    if (open < text.size() ? close == text.npos || close < open : close != text.npos) {
      throw Error("its brackets do not pair up");
    }
    if (entry.size() == kMostParts || open > kLongestText) throw Error("a name is too long");
    Part& part = entry.emplace_back(Part{std::string(text.substr(0, open))});
    if (open == text.size()) break;
    part.ranges = read_ranges(text.substr(open + 1, close - open - 1));
    std::size_t numbers = 0;
    for (const Range& range : part.ranges) numbers += range.last - range.first + 1;
    count = std::min(count * std::min(numbers, kMostNames + 1), kMostNames + 1);
    text.remove_prefix(close + 1);
  }
  if (entry.empty()) return;
  size_ += count;
  if (size_ > kMostNames) throw Error("it has more than the limit of {} names", kMostNames);
  entries_.push_back(std::move(entry));
}

bool Hostlist::matches(const Entry& entry, std::size_t from, std::string_view name) {
  if (from == entry.size()) return name.empty();
  const Part& part = entry[from];
  if (!name.starts_with(part.text)) return false;
  name.remove_prefix(part.text.size());
  if (part.ranges.empty()) return name.empty();
  for (std::size_t digits = 1; digits <= std::min(name.size(), 2 * kMostDigits); ++digits) {
    const auto number = parse_number<std::uint32_t>(name.substr(0, digits));
    if (!number) break;
    const auto has_it = [&](const Range& range) {
      return *number >= range.first && *number <= range.last &&
             (digits == range.width || (digits > range.width && name.front() != '0'));
    };
    if (std::ranges::any_of(part.ranges, has_it) && matches(entry, from + 1, name.substr(digits))) {
      return true;
    }
  }
  return false;
}

bool Hostlist::contains(std::string_view name) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) { return matches(entry, 0, name); });
}

std::vector<std::string> Hostlist::names() const {
  std::vector<std::string> all;
  for (const Entry& entry : entries_) {
    std::vector<std::string> starts(1);
    for (const Part& part : entry) {
      std::vector<std::string> longer;
      for (const std::string& start : starts) {
        if (part.ranges.empty()) longer.push_back(start + part.text);
        for (const Range& range : part.ranges) {
          for (std::size_t number = range.first; number <= range.last; ++number) {
            longer.push_back(fmt::format("{}{}{:0{}}", start, part.text, number, range.width));
          }
        }
      }
      starts = std::move(longer);
    }
    all.insert(all.end(), starts.begin(), starts.end());
  }
  return all;
}

}  // namespace gpuinv
