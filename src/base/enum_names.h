#pragma once

// Values that have public names: enums, and names from an open set.

#include <algorithm>
#include <array>
#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace gpuinv {

// An enum gets its public spellings from a function `names_of(Enum)`, in the order of its values.
template <class... Names>
constexpr auto enum_names(Names... names) {
  return std::array<std::string_view, sizeof...(Names)>{names...};
}

template <class Enum>
concept NamedEnum = std::is_enum_v<Enum> && requires {
  names_of(Enum{});
};

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value)[static_cast<std::size_t>(value)];
}

template <NamedEnum Enum>
std::optional<Enum> parse_enum(std::string_view name) {
  constexpr auto kNames = names_of(Enum{});
  const auto found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Enum>(found - kNames.begin());
}

// A name from an open set, which later releases may add to. The tag gives each set its own type.
template <class Tag>
struct Name {
  std::string text;

  auto operator<=>(const Name&) const = default;  // NOLINT(modernize-use-nullptr)
};

}  // namespace gpuinv
