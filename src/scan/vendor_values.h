#pragma once

// Turning what a driver returns into values that the inventory can hold.

#include <utility>

#include "base/text.h"
#include "inventory/device.h"

namespace gpuinv {

// A count beyond this is junk.
inline constexpr int kMostDevices = 1024;

// Drivers give all ones for "not available", which fits no signed type of that size.
template <class To, class From>
std::optional<To> not_negative(std::optional<From> value) {
  if (!value || std::cmp_less(*value, 0) || !std::in_range<To>(*value)) return std::nullopt;
  return static_cast<To>(*value);
}

template <class To, std::integral From>
std::optional<To> not_negative(From value) {
  return not_negative<To>(std::optional(value));
}

// For what cannot truly be 0, such as a clock or a memory size.
template <class To, class From>
std::optional<To> positive(std::optional<From> value) {
  return value == From{0} ? std::nullopt : not_negative<To>(value);
}

template <class To, std::integral From>
std::optional<To> positive(From value) {
  return positive<To>(std::optional(value));
}

// Bytes that are not UTF-8 are junk rather than a name, and another source may know better.
inline OptionalText readable_text(std::string_view bytes) {
  return valid_utf8(bytes) == bytes ? driver_text(bytes) : std::nullopt;
}

}  // namespace gpuinv
