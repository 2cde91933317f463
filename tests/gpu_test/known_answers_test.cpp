#include "gpu_test/known_answers.h"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <set>

#include "gpu_test/checks.h"

namespace gpuinv {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Patterns, ReadEveryBitBothWaysAndTellAllWordsApart) {
  const auto patterns = memory_patterns(1);
  std::set<std::uint64_t> of_one_word;
  for (std::size_t index = 0; index < patterns.size(); ++index) {
    const Pattern pattern = patterns[index];
    of_one_word.insert(pattern.at(12345));
    EXPECT_EQ(pattern.at(12345), ~patterns[index ^ 1].at(12345));
    // A dead address line makes two words one.
    for (int line = 0; line < 40; ++line) EXPECT_NE(pattern.at(0), pattern.at(1ULL << line));
  }
  EXPECT_EQ(of_one_word.size(), 8U);
}

TEST(Exercises, DifferFromRunToRun) {
  const Specification device{.shared_memory_bytes = 48 * kKiB};
  for (const TestName kind : kKindsOfWork) {
    EXPECT_EQ(make_exercise(kind, device, 1).sum, make_exercise(kind, device, 1).sum);
    EXPECT_NE(make_exercise(kind, device, 1).sum, make_exercise(kind, device, 2).sum);
  }
}

struct Encoding {
  TestName kind;
  int bytes;
  int exponent_bits;
  int fraction_bits;  // That the tensor cores read.
  int sum_bits;       // That PTX promises for the sums.
};

// The rows of A, -A and B, each divided by the greatest power of two that leaves it whole.
std::vector<std::vector<std::int64_t>> whole_rows(const Encoding& format, std::uint64_t seed) {
  const auto operands = make_exercise(format.kind, {}, seed).operands;
  const int stored_bits = 8 * format.bytes - 1 - format.exponent_bits;
  const std::uint32_t top_exponent = (1U << format.exponent_bits) - 1;
  std::vector<std::vector<std::int64_t>> rows;
  for (std::size_t start = 0; start < operands.size(); start += 32) {
    std::vector<double> entries;
    int least = std::numeric_limits<int>::max();
    for (std::size_t at = start; at < start + 32; at += format.bytes) {
      std::uint32_t bits = 0;
      std::memcpy(&bits, &operands[at], format.bytes);
      const std::uint32_t digits = bits % (1U << stored_bits) + (1U << stored_bits);
      const std::uint32_t exponent = bits >> stored_bits & top_exponent;
      // E4M3 has no infinity, and its only NaN is all ones.
      const bool is_finite = format.bytes == 1 ? bits % 128 != 127 : exponent != top_exponent;
      EXPECT_TRUE(exponent > 0 && is_finite);
      EXPECT_GE(std::countr_zero(digits), stored_bits - format.fraction_bits);
      entries.push_back(std::ldexp(digits, static_cast<int>(exponent)));
      least = std::min(least, static_cast<int>(exponent) + std::countr_zero(digits));
    }
    auto& row = rows.emplace_back();
    for (const double entry : entries) row.push_back(std::llrint(std::ldexp(entry, -least)));
  }
  return rows;
}

// This is why a GPU of any generation must give the host's answer.
TEST(Exercises, LeaveTensorCoresNothingToRoundAndNoZeroToSign) {
  for (const Encoding& format :
       {Encoding{TestName::tensor, 2, 5, 10, 23}, Encoding{TestName::bf16, 2, 8, 7, 23},
        Encoding{TestName::tf32, 4, 8, 10, 23}, Encoding{TestName::fp8, 1, 4, 3, 11}}) {
    for (std::uint64_t seed = 0; seed < 5; ++seed) {
      const auto rows = whole_rows(format, seed);
      for (const auto& row : std::span(rows).first(128)) {
        for (const auto& column : std::span(rows).last(128)) {
          const auto most = std::inner_product(row.begin(), row.end(), column.begin(), 0L);
          ASSERT_LT(most, 1 << format.sum_bits);
          ASSERT_EQ(most % 2, 1);
        }
      }
    }
  }
}

TEST(Checks, HoldApproximateSumsToTheMajorityWithinTheTolerance) {
  const Exercise exercise{.sum = 100, .tolerance = 5};
  EXPECT_EQ(expected_sum(exercise, 2, {{{190}, {200}, {190}}}), 190U);
  EXPECT_EQ(expected_sum(exercise, 2, {{{210}, {210}, {0}}}), 210U);
  EXPECT_EQ(expected_sum(exercise, 2, {{{211}, {211}, {211}}}), 200U);
  EXPECT_EQ(expected_sum({.sum = 100}, 2, {{{201}, {201}, {201}}}), 200U);
}

TEST(Checks, NameTheUnitsThatDiffer) {
  TestResult test;
  check_sums({{{7, 0}, {8, 5}, {7, 2}, {9, 5}, {6, 3}}}, 7, "SM", test);
  EXPECT_EQ(test.status, TestStatus::critical);
  EXPECT_THAT(test.wrong_units, ElementsAre(3, 5));
  EXPECT_EQ(test.units_reached, 4);
  EXPECT_EQ(test.detail, "SMs 3, 5 computed wrongly: 0x8 for 0x7 (3 of 5 blocks)");
}

TEST(Checks, DoNotTakeAgreementForTruth) {
  TestResult test;
  check_sums({{{8, 0}, {8, 1}}}, 7, "SM", test);
  EXPECT_EQ(test.status, TestStatus::critical);
  EXPECT_THAT(test.detail.value_or(""), HasSubstr("every block alike"));
}

TEST(Checks, KeepAFewOfManyMismatches) {
  TestResult test;
  check_host_buffer(std::vector<std::uint64_t>(100), Pattern{1, 0}.inverse(), test);
  EXPECT_EQ(test.mismatches.size(), 16U);
  EXPECT_THAT(test.detail.value_or(""),
              HasSubstr("bits 0, 1, 2, 3 and 60 more wrong at offset 0x0"));
  EXPECT_THAT(test.detail.value_or(""), HasSubstr("100 words"));
}

}  // namespace
}  // namespace gpuinv
