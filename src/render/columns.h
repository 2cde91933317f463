#pragma once

// Lays out text for a terminal: aligned columns and wrapped paragraphs.

#include <fmt/core.h>

#include <optional>
#include <string>
#include <vector>

namespace gpuinv {

struct Cell {
  // The text may come from a driver or a file: control characters in it are escaped.
  Cell(std::string_view content, std::string_view ansi_style = {});
  Cell(const std::string& content) : Cell(std::string_view(content)) {}
  Cell(const char* content) : Cell(std::string_view(content)) {}

  std::string text;
  std::string_view style;  // The parameters of an ANSI style, such as "31".
};

using Row = std::vector<Cell>;

// Ends in "..." where it was wider.
std::string cut_to(const std::string& text, std::size_t width);

// Aligns the columns, two spaces apart. If the lines would be wider than `most`, the `elastic`
// column is cut short.
std::string align_columns(const std::vector<Row>& rows, std::size_t most = 0,
                          std::size_t elastic = 0);

// Breaks at spaces. Every line but the first starts with `indent` spaces.
std::string wrap(std::string_view text, std::size_t indent, std::size_t width = 100);

// The value in this format, or the other text where it is not known.
template <class T>
std::string if_known(const std::optional<T>& value, fmt::format_string<const T&> format,
                     std::string_view otherwise = "") {
  return value ? fmt::format(format, *value) : std::string(otherwise);
}

}  // namespace gpuinv
