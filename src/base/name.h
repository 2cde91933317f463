#pragma once

#include <compare>
#include <string>

namespace gpuinv {

// A name from a list that later releases may lengthen. The tag keeps the lists apart.
template <class Tag>
struct Name {
  std::string text;

  auto operator<=>(const Name&) const = default;  // NOLINT(modernize-use-nullptr)
};

}  // namespace gpuinv
