#pragma once

// A struct lists its members once, in a function `fields(value, field)`. Reading JSON, writing it
// and the schema all follow from that list.

#include <concepts>
#include <string_view>
#include <type_traits>

namespace gpuinv {

// T or const T, so that one list serves reading and writing.
template <class Given, class T>
concept Is = std::same_as<std::remove_const_t<Given>, T>;

// What the schema demands beyond the member's type. Members of plain scalar type are required, so
// one that is added after version 1.0 must be optional, or older documents become invalid.
struct Rule {
  bool required = false;
  bool may_be_negative = false;
  int max_length = 0;  // Where set, the text must not be empty either.
  std::string_view pattern;
};

inline constexpr Rule kRequired{.required = true};
inline constexpr Rule kIdentifier{.max_length = 255};

}  // namespace gpuinv
