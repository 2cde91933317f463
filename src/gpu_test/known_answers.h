#pragma once

// What the device is given, and what the host works out that it must answer.

#include "sources/tester.h"

namespace gpuinv {

Pattern noise_pattern(std::uint64_t seed);

// Four patterns, each followed by its inverse, so that every bit is read as 0 and as 1 beside
// different neighbours. No two words of a pattern are equal, which shows faults of addressing.
std::array<Pattern, 8> memory_patterns(std::uint64_t seed);

// The operands of some work, and what one block does with them in one repeat.
struct Exercise {
  std::vector<std::byte> operands;
  std::uint64_t sum = 0;
  double amount = 0;            // Operations, or bytes moved through shared memory.
  std::uint64_t tolerance = 0;  // How far approximate instructions may take the sum from `sum`.
};

Exercise make_exercise(TestName kind, const Specification& device, std::uint64_t seed);

}  // namespace gpuinv
