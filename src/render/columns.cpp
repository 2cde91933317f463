#include "render/columns.h"

#include <fmt/format.h>

#include <numeric>

#include "base/text.h"

namespace gpuinv {
namespace {

// On a terminal, as fmt measures it when it pads.
std::size_t width_of(std::string_view text) {
  const std::size_t enough = 2 * text.size();
  return enough + text.size() - fmt::formatted_size("{:<{}}", text, enough);
}

}  // namespace

std::string cut_to(const std::string& text, std::size_t width) {
  if (width_of(text) <= width) return text;
  std::string cut = text.substr(0, 4 * width);
  while (!cut.empty() && (valid_utf8(cut) != cut || width_of(cut) + 3 > width)) cut.pop_back();
  return cut + "...";
}

Cell::Cell(std::string_view content, std::string_view ansi_style)
    : text(one_line(content)), style(ansi_style) {}

std::string align_columns(const std::vector<Row>& rows, std::size_t most, std::size_t elastic) {
  constexpr std::size_t kGap = 2;
  constexpr std::size_t kNarrowest = 12;
  constexpr std::size_t kWidest = 64;
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::min(std::max(widths[column], width_of(row[column].text)), kWidest);
    }
  }
  const std::size_t total = std::reduce(widths.begin(), widths.end()) + kGap * (widths.size() - 1);
  if (most != 0 && !widths.empty() && total > most && widths[elastic] > kNarrowest) {
    widths[elastic] -= std::min(total - most, widths[elastic] - kNarrowest);
  }
  std::string lines;
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const Cell& cell = row[column];
      const std::string text = most != 0 ? cut_to(cell.text, widths[column]) : cell.text;
      line += cell.style.empty() ? text : fmt::format("\x1b[{}m{}\x1b[0m", cell.style, text);
      line.append(widths[column] - std::min(widths[column], width_of(text)) + kGap, ' ');
    }
    lines += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return lines;
}

std::string wrap(std::string_view text, std::size_t indent, std::size_t width) {
  std::string lines;
  std::size_t used = indent;
  for (const std::string& word : split(one_line(text), " ")) {
    if (!lines.empty()) {
      const bool fits = used + 1 + word.size() <= width;
      lines += fits ? " " : '\n' + std::string(indent, ' ');
      used = fits ? used + 1 : indent;
    }
    lines += word;
    used += word.size();
  }
  return lines;
}

}  // namespace gpuinv
