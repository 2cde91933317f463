#include "render/show/sheet.h"

#include "base/text.h"
#include "base/units.h"

namespace gpuinv {

void Sheet::title(std::string_view text) {
  const std::string line = one_line(text);
  text_ += fmt::format("{}{}\n{:=<{}}\n", text_.empty() ? "" : "\n", line, "",
                       std::min<std::size_t>(line.size(), 100));
}

void Sheet::section(std::string_view text) { text_ += '\n' + one_line(text) + '\n'; }

void Sheet::section_if_any(std::string_view text, const Sheet& rows) {
  if (rows.text_.empty()) return;
  section(text);
  text_ += rows.text_;
}

void Sheet::row(std::string_view label, std::string_view value) {
  text_ += fmt::format("  {:<{}} {}\n", one_line(label), label_width_,
                       wrap(value, label_width_ + 3, 120));
}

void Sheet::list(std::string_view label, const std::vector<std::string>& items) {
  row(label, items.empty() ? "none" : join(items, ", "));
}

std::string Sheet::exact_size(std::uint64_t bytes) {
  if (bytes < kKiB) return count_of(bytes, "byte");
  const bool in_mib = bytes >= kMiB;
  return fmt::format("{:.0f} {} ({} bytes)",
                     static_cast<double>(bytes) / static_cast<double>(in_mib ? kMiB : kKiB),
                     in_mib ? "MiB" : "KiB", bytes);
}

}  // namespace gpuinv
