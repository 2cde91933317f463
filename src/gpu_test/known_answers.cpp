#include "gpu_test/known_answers.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <random>

namespace gpuinv {
namespace {

using Random = std::mt19937_64;

// Each lane has two operands, and takes them through this many steps.
constexpr int kChainSteps = 2048;

template <class T>
std::vector<std::byte> bytes_of(const std::vector<T>& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

// This can be undone for either argument, so a chain of it never loses a wrong bit.
std::uint32_t mix(std::uint32_t value, std::uint32_t other) {
  value = value * 747796405U + other;
  return value ^ value >> 15;
}

Exercise integer_exercise(Random& random) {
  std::vector<std::uint32_t> values(2 * kLanes);
  std::ranges::generate(values, std::ref(random));
  Exercise exercise{bytes_of(values), 0, 8.0 * kChainSteps * kLanes};
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    std::uint32_t x = values[2 * lane];
    std::uint32_t y = values[2 * lane + 1];
    for (int step = 0; step < kChainSteps; ++step) {
      x = mix(x, y);
      y = mix(y, x);
    }
    exercise.sum += std::uint64_t{x} + y;
  }
  return exercise;
}

// x * x - 1.9 is chaotic: it stays within 2 of zero, and a small error soon changes every digit.
// IEEE 754 allows a fused multiply-add one result, so all devices agree with the host.
template <class Float, class Bits>
Exercise float_exercise(Random& random) {
  std::vector<Float> values(2 * kLanes);
  std::uniform_real_distribution<Float> operand(0.5, 1.5);
  for (Float& value : values) value = operand(random);
  Exercise exercise{bytes_of(values), 0, 4.0 * kChainSteps * kLanes};
  for (int step = 0; step < kChainSteps; ++step) {
    for (Float& x : values) x = std::fma(x, x, static_cast<Float>(-1.9));
  }
  for (const Float x : values) exercise.sum += std::bit_cast<Bits>(x);
  return exercise;
}

// The lanes together sweep the numbers from 1 to 4, which reaches every entry of the units' tables.
// The results are added up as fixed-point numbers. PTX only bounds the error of these functions,
// at 2^-19 or less for such operands, so each is allowed 2^-16.
Exercise special_function_exercise(Random& random) {
  constexpr std::uint32_t kStep = 0x10000;
  constexpr double kFixedPointOne = 1 << 26;
  constexpr std::uint64_t kAllowedError = 1 << 10;
  std::vector<std::uint32_t> starts(kLanes);
  for (auto& start : starts) start = std::bit_cast<std::uint32_t>(1.0F) + random() % kStep;
  Exercise exercise{bytes_of(starts)};
  for (const std::uint32_t start : starts) {
    for (std::uint32_t bits = start; std::bit_cast<float>(bits) < 4; bits += kStep) {
      const double x = std::bit_cast<float>(bits);
      for (const double result : {std::sin(x), std::cos(x), std::exp2(x), std::log2(x), 1 / x,
                                  1 / std::sqrt(x), std::sqrt(x)}) {
        exercise.sum += std::llrint(result * kFixedPointOne);
        exercise.amount += 1;
        exercise.tolerance += kAllowedError;
      }
    }
  }
  return exercise;
}

// A block fills its shared memory with a pattern and then with its inverse. Each time the lanes
// read it back from the end, four words at a time, and hash it. A plain sum would miss faults of
// addressing, since a word and its inverse always add up to the same.
Exercise shared_memory_exercise(Random& random, Bytes size) {
  const auto factor = static_cast<std::uint32_t>(random() | 1);
  const auto mask = static_cast<std::uint32_t>(random());
  Exercise exercise{bytes_of(std::vector{factor, mask}), 0, 4 * static_cast<double>(size)};
  const auto words = static_cast<int>(size / 4);
  for (int lane = 0; lane < kLanes; ++lane) {
    std::uint32_t hash = 0;
    for (const std::uint32_t inversion : {mask, ~mask}) {
      for (int end = words - 4 * lane; end > 0; end -= 4 * kLanes) {
        for (int word = end - 4; word < end; ++word) hash = mix(hash, word * factor ^ inversion);
      }
    }
    exercise.sum += hash;
  }
  return exercise;
}

// Tensor cores add in any order and round as they please, so their operands are chosen to need no
// rounding. They are whole numbers, and each product has one factor of `wide_bits` and one of
// `narrow_bits`. So no partial sum needs more bits than PTX promises: those of FP32, or for FP8
// those of FP16. Each row and column is then scaled by a power of two, which tests the exponents.
struct TensorFormat {
  int bits;
  int exponent_bits;
  int wide_bits;
  int narrow_bits;
  int least_scale;  // The scales keep every operand and product a normal number.
  int most_scale;
};

constexpr TensorFormat kFp16Format{16, 5, 11, 7, -14, 4};
constexpr TensorFormat kBf16Format{16, 8, 8, 8, -30, 30};
constexpr TensorFormat kTf32Format{32, 8, 11, 8, -30, 30};
constexpr TensorFormat kE4m3Format{8, 4, 4, 2, -6, 4};

// A has this many rows and B this many columns. Each is 32 bytes long, whatever the format.
constexpr int kTensorSide = 128;
constexpr int kTensorRowBits = 32 * 8;

using Matrix = std::vector<std::vector<float>>;

// Bit k of `wide_places` says whether entry k of each row is wide. All entries are odd, except the
// first of each row if `first_is_even`.
Matrix random_matrix(Random& random, const TensorFormat& format, std::uint64_t wide_places,
                     bool first_is_even) {
  std::uniform_int_distribution<int> any_scale(format.least_scale, format.most_scale);
  Matrix matrix(kTensorSide);
  for (std::vector<float>& row : matrix) {
    const int scale = any_scale(random);
    for (int place = 0; place < kTensorRowBits / format.bits; ++place) {
      const int bits = (wide_places >> place & 1) != 0 ? format.wide_bits : format.narrow_bits;
      auto whole = static_cast<float>(random() % (1U << bits) | 1);
      if (first_is_even && place == 0) whole += 1;
      row.push_back(std::ldexp(random() % 2 == 0 ? whole : -whole, scale));
    }
  }
  return matrix;
}

void append_matrix(const Matrix& matrix, float sign, const TensorFormat& format,
                   std::vector<std::byte>& operands) {
  const int fraction_bits = format.bits - 1 - format.exponent_bits;
  const std::uint32_t bias_change = 128 - (1U << (format.exponent_bits - 1));
  for (const std::vector<float>& row : matrix) {
    for (const float entry : row) {
      const auto single = std::bit_cast<std::uint32_t>(std::abs(entry));
      std::uint32_t bits = (single - (bias_change << 23)) >> (23 - fraction_bits);
      if (sign * entry < 0) bits |= 1U << (format.bits - 1);
      for (int shift = 0; shift < format.bits; shift += 8) {
        operands.push_back(static_cast<std::byte>(bits >> shift));
      }
    }
  }
}

// The operands are A, -A and B. A block adds up AB - AB + ... + AB in FP32, which keeps the sums
// small while an error in any step stays in them. Each cell of AB has exactly one even product, so
// it is never zero, whose sign would be uncertain.
Exercise tensor_exercise(Random& random, const TensorFormat& format) {
  constexpr int kProducts = 65;
  const std::uint64_t wide_in_a = random();
  const Matrix a = random_matrix(random, format, wide_in_a, true);
  const Matrix b = random_matrix(random, format, ~wide_in_a, false);
  Exercise exercise;
  append_matrix(a, 1, format, exercise.operands);
  append_matrix(a, -1, format, exercise.operands);
  append_matrix(b, 1, format, exercise.operands);
  for (const std::vector<float>& row : a) {
    for (const std::vector<float>& column : b) {
      const float cell = std::inner_product(row.begin(), row.end(), column.begin(), 0.0F);
      exercise.sum += std::bit_cast<std::uint32_t>(cell);
      exercise.amount += 2.0 * kProducts * static_cast<double>(row.size());
    }
  }
  return exercise;
}

}  // namespace

Pattern noise_pattern(std::uint64_t seed) {
  Random random(seed);
  return {random() | 1, random()};
}

std::array<Pattern, 8> memory_patterns(std::uint64_t seed) {
  const Pattern own_offset{kWordBytes, 0};
  const Pattern checkers{1, 0x5555555555555555};
  const Pattern in_every_byte{0x0101010101010101, 0x3333333333333333};
  const Pattern noise = noise_pattern(seed);
  return {own_offset,    own_offset.inverse(),    checkers, checkers.inverse(),
          in_every_byte, in_every_byte.inverse(), noise,    noise.inverse()};
}

Exercise make_exercise(TestName kind, const Specification& device, std::uint64_t seed) {
  Random random(seed);
  if (kind == TestName::integer) return integer_exercise(random);
  if (kind == TestName::fp32) return float_exercise<float, std::uint32_t>(random);
  if (kind == TestName::fp64) return float_exercise<double, std::uint64_t>(random);
  if (kind == TestName::tensor) return tensor_exercise(random, kFp16Format);
  if (kind == TestName::bf16) return tensor_exercise(random, kBf16Format);
  if (kind == TestName::tf32) return tensor_exercise(random, kTf32Format);
  if (kind == TestName::fp8) return tensor_exercise(random, kE4m3Format);
  if (kind == TestName::special_functions) return special_function_exercise(random);
  return shared_memory_exercise(random, device.shared_memory_bytes);
}

}  // namespace gpuinv
