#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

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

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\v\f";
  const auto first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (std::size_t start = 0; start < text.size();) {
    const auto end = std::min(text.find_first_of(separators, start), text.size());
    const auto piece = trim(text.substr(start, end - start));
    if (!piece.empty()) pieces.emplace_back(piece);
    start = end + 1;
  }
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string to_upper(std::string_view text) {
  std::string upper(text);
  for (char& letter : upper) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return upper;
}

std::string to_hex(std::span<const unsigned char> bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string valid_utf8(std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; })) {
    return std::string(bytes);
  }
  using nlohmann::json;
  return json::parse(json(bytes).dump(-1, ' ', false, json::error_handler_t::replace));
}

std::string one_line(std::string_view text) {
  std::string line;
  unsigned char previous = 0;
  for (const unsigned char byte : valid_utf8(text)) {
    // U+0080 to U+009F are controls too, and terminals obey them.
    const bool c1_control = previous == 0xc2 && byte < 0xa0;
    if (c1_control) line.pop_back();
    if (c1_control || byte < 0x20 || byte == 0x7f) {
      line += fmt::format("\\x{:02x}", byte);
    } else {
      line += static_cast<char>(byte);
    }
    previous = byte;
  }
  return line;
}

std::optional<std::string> driver_text(std::string_view bytes) {
  const auto text = trim(bytes.substr(0, bytes.find('\0')));
  if (text.empty()) return std::nullopt;
  return one_line(text);
}

bool is_made_of(std::string_view text, std::string_view signs) {
  return !text.empty() && std::ranges::all_of(text, [&](char letter) {
    return (isascii(letter) != 0 && std::isalnum(letter) != 0) || signs.find(letter) != signs.npos;
  });
}

bool is_formula(std::string_view text) {
  const auto first = text.find_first_not_of(' ');
  return first != std::string_view::npos &&
         std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos;
}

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
