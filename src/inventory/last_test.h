#pragma once

// What `gpuinv test` last said of a device, as its node remembers it.

#include <compare>
#include <map>
#include <optional>
#include <string>

#include "base/enum_names.h"
#include "inventory/field.h"

namespace gpuinv {

// The parts of the test, whose names the inventory and the collector keep with the speeds.
enum class TestName {
  memory,
  memory_write,
  memory_read,
  integer,
  fp32,
  fp64,
  tensor,
  bf16,
  tf32,
  fp8,
  special_functions,
  shared_memory,
  copy_to_device,
  copy_to_host,
  copy_between,
  burn_in,
  ecc,
  replays,
  slowdown,
  kernel_log,
  health,
};
constexpr auto names_of(TestName) {
  return enum_names("memory", "memory_write", "memory_read", "integer", "fp32", "fp64", "tensor",
                    "bf16", "tf32", "fp8", "special_functions", "shared_memory", "copy_to_device",
                    "copy_to_host", "copy_between", "burn_in", "ecc", "replays", "slowdown",
                    "kernel_log", "health");
}

// Whether its speed counts operations rather than bytes.
bool is_arithmetic(TestName name);

// "52.3 GB/s", "64.9 TFLOP/s".
std::string format_speed(TestName name, double speed);

enum class TestVerdict { passed, warned, failed, unrecognised };
constexpr auto names_of(TestVerdict) {
  return enum_names("passed", "warned", "failed", "unrecognised");
}

using TestSpeeds = std::map<std::string, double, std::less<>>;

// Raise this whenever a change to the test changes a speed.
inline constexpr int kTestVersion = 1;

// What decides how fast a healthy device is, as it was at the test.
struct TestConditions {
  std::optional<int> test_version;
  std::optional<std::string> back_end;
  std::optional<std::string> model;
  std::optional<int> compute_units;
  std::optional<int> max_clock_mhz;
  std::optional<int> max_memory_clock_mhz;
  std::optional<double> power_limit_watts;
  std::optional<bool> ecc;

  auto operator<=>(const TestConditions&) const = default;
};

void fields(Is<TestConditions> auto& conditions, auto&& field) {
  field("test_version", conditions.test_version, "It rises when the test's speeds change.");
  field("back_end", conditions.back_end, "What the test ran through.");
  field("model", conditions.model, "The device's name.");
  field("compute_units", conditions.compute_units, "Its compute units.");
  field("max_clock_mhz", conditions.max_clock_mhz, "Its highest core clock.");
  field("max_memory_clock_mhz", conditions.max_memory_clock_mhz, "Its highest memory clock.");
  field("power_limit_watts", conditions.power_limit_watts, "The power limit in force.");
  field("ecc", conditions.ecc, "Whether ECC was on.");
}

struct LastTest {
  TestVerdict result = TestVerdict::passed;
  std::optional<std::string> time;
  std::optional<int> burn_in_seconds;
  std::optional<std::string> detail;
  TestSpeeds speeds;
  std::optional<TestConditions> conditions;
};

void fields(Is<LastTest> auto& test, auto&& field) {
  field("result", test.result, "passed, warned or failed.");
  field("time", test.time, "When it ended, by the node's clock.");
  field("burn_in_seconds", test.burn_in_seconds,
        "How long its burn-in ran, or took to fail; 0 for a test without one.");
  field("detail", test.detail, "What failed or warned, or else how much was tested.", kProse);
  field("speeds", test.speeds, "Bytes or operations a second, by the names that `test` gives.");
  field("conditions", test.conditions,
        "Speeds are compared only where these are equal. Null if a setting or another user held "
        "the device back, so that its speeds say nothing of its health.");
}

}  // namespace gpuinv
