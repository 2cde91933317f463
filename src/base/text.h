#pragma once

// String helpers, with those that make a driver's or a user's text safe to print, and those that
// suggest the word that was meant.

#include <charconv>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuinv {

std::string_view trim(std::string_view text);

// Some editors put a byte order mark at the start of a file.
std::string_view without_byte_order_mark(std::string_view text);

// The trimmed, non-empty pieces between any of the separators.
std::vector<std::string> split(std::string_view text, std::string_view separators);

// The text that `text_of` gives for each item.
std::vector<std::string> as_texts(const auto& items, const auto& text_of) {
  std::vector<std::string> texts;
  texts.reserve(std::size(items));
  for (const auto& item : items) texts.emplace_back(std::invoke(text_of, item));
  return texts;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator);
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
std::string to_hex(std::span<const unsigned char> bytes);

// "1 GPU", "8 GPUs".
std::string count_of(std::size_t count, std::string_view noun);

// Replaces bytes that are not UTF-8 with U+FFFD.
std::string valid_utf8(std::string_view bytes);

// Valid UTF-8 with control characters written as \xNN: safe on a terminal, in a log or a comment.
std::string one_line(std::string_view text);

// A string from a driver or firmware: cut at the first NUL, trimmed, one line. Empty is unknown.
std::optional<std::string> driver_text(std::string_view bytes);

// Whether it is not empty, and has only ASCII letters, digits and these signs.
bool is_made_of(std::string_view text, std::string_view signs);

// Whether a spreadsheet would take the text for a formula.
bool is_formula(std::string_view text);

// The whole text as a number, or nothing.
template <class Number>
std::optional<Number> parse_number(std::string_view text, int base = 10) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number, base);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return number;
}

// The known word of which this one is most likely a slip, if any is close.
std::optional<std::string> closest_word(std::string_view word,
                                        const std::vector<std::string>& known);

// " (did you mean 'WORD'?)", or nothing.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& known);

}  // namespace gpuinv
