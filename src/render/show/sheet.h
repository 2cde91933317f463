#pragma once

#include <fmt/core.h>

#include "base/enum_names.h"
#include "render/columns.h"

namespace gpuinv {

// Sections of labelled values, with the values in one column.
class Sheet {
 public:
  explicit Sheet(std::size_t label_width = 52) : label_width_(label_width) {}

  void title(std::string_view text);
  void section(std::string_view text);
  void section_if_any(std::string_view text, const Sheet& rows);
  void row(std::string_view label, std::string_view value);
  void list(std::string_view label, const std::vector<std::string>& items);

  template <class T>
  void row(std::string_view label, const std::optional<T>& value, std::string_view unit = "") {
    if (!value) {
      row(label, kUnknown);
    } else if constexpr (std::same_as<T, bool>) {
      row(label, *value ? "yes" : "no");
    } else if constexpr (NamedEnum<T>) {
      row(label, name_of(*value));
    } else {
      row(label, fmt::format("{}{}", *value, unit));
    }
  }

  // A row that is left out when unknown, for what most devices do not have.
  template <class T>
  void optional_row(std::string_view label, const std::optional<T>& value,
                    std::string_view unit = "") {
    if (value) row(label, value, unit);
  }

  // "4044 MiB (4240179200 bytes)".
  template <class Number>
  void size(std::string_view label, const std::optional<Number>& bytes) {
    row(label, bytes >= Number{0} ? exact_size(*bytes) : std::string(kUnknown));
  }

  const std::string& text() const { return text_; }

 private:
  static constexpr std::string_view kUnknown = "unknown";

  static std::string exact_size(std::uint64_t bytes);

  std::size_t label_width_;
  std::string text_;
};

}  // namespace gpuinv
