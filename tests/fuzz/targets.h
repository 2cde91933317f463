#pragma once

#include <span>
#include <string_view>

namespace gpuinv::fuzz {

// Feeds bytes to a parser and its result to all that reads it. Bad input may be refused with Error;
// any other exception, and a promise that is broken, escape.
struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
};

std::span<const Target> targets();

}  // namespace gpuinv::fuzz
