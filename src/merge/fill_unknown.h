#pragma once

#include <vector>

#include "inventory/device_fields.h"

namespace gpuinv {

// Gives `into` each field that it does not know and `from` does, at any depth.
template <class T>
void fill_unknown(T& into, const T& from) {
  constexpr auto kIgnore = [](auto&&...) {};
  if constexpr (requires { into.has_value(); }) {
    if (!into) {
      into = from;
    } else if constexpr (requires { fields(*into, kIgnore); }) {
      if (from) fill_unknown(*into, *from);
    }
  } else if constexpr (requires { into.empty(); }) {
    if (into.empty()) into = from;
  } else if constexpr (requires { fields(into, kIgnore); }) {
    std::vector<const void*> members;
    fields(from, [&](const char*, const auto& member, auto&&...) { members.push_back(&member); });
    auto other = members.begin();
    fields(into, [&]<class Member>(const char*, Member& member, auto&&...) {
      fill_unknown(member, *static_cast<const Member*>(*other++));
    });
  }
}

}  // namespace gpuinv
