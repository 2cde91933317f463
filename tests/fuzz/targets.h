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

// Reports and removals, in any order and with any times, to the collector's history.
void ingest(std::string_view input);

}  // namespace gpuinv::fuzz
