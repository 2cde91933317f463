#pragma once

// Finds the GPUs that are slower than their like on other nodes, for `accept` and the collector.

#include <array>

#include "health/rule.h"
#include "inventory/last_test.h"

namespace gpuinv {

// These stay within about 1% on healthy cards. Copies to and from the host vary by a third from
// run to run, and what a burn-in sustains depends on the chip and the room.
inline constexpr std::array kSteadySpeeds{TestName::memory_write, TestName::memory_read,
                                          TestName::integer,      TestName::fp32,
                                          TestName::fp64,         TestName::tensor,
                                          TestName::bf16,         TestName::tf32,
                                          TestName::fp8,          TestName::special_functions,
                                          TestName::shared_memory};

inline constexpr double kLeastOfLikeDevices = 0.9;
inline constexpr int kFewestOtherNodes = 3;

struct TestedGpu {
  int node;  // Any number that the GPUs of one node share.
  const LastTest* test;
};

// The speeds of many GPUs, sorted once so that each question is cheap. It keeps no pointer.
class Peers {
 public:
  explicit Peers(std::span<const TestedGpu> gpus);

  // The median of the GPUs on other nodes that were tested under the same conditions. Nothing if
  // those nodes are too few. The GPU need not be one of those that were given.
  std::optional<double> median(const TestedGpu& gpu, TestName name) const;

 private:
  using NodeSpeed = std::pair<int, float>;
  struct Speeds {
    std::vector<float> ascending;
    std::vector<NodeSpeed> by_node;
    int nodes = 0;
  };
  std::map<TestConditions, std::map<TestName, Speeds>> groups_;
};

struct Lag {
  TestName name;
  double speed;
  double median;
};

// Nothing unless this speed is 10% under its peers' median.
std::optional<Lag> lag_of(const TestedGpu& gpu, TestName name, const Peers& peers);

// All its lags, the worst first.
std::vector<Lag> slower_than_peers(const TestedGpu& gpu, const Peers& peers);

// "fp32: 45.0 TFLOP/s is 69% of the 65.2 TFLOP/s of like GPUs on other nodes (and 2 other speeds)".
std::string describe(const std::vector<Lag>& lags);

inline constexpr FindingKind kSlowerThanPeers{
    "slower_than_peers", Severity::warning, Effect::degrades,
    "Check its cooling and its power, and run `gpuinv test` again. If it stays slow, have it "
    "replaced."};
inline constexpr FindingKind kTestWarned{"test_warned", Severity::warning, Effect::degrades,
                                         "The node's result of `gpuinv test` tells more."};
inline constexpr FindingKind kNotCompared{
    "not_compared", Severity::warning, Effect::degrades,
    "Give it the settings of the others, and test it again while it is idle."};
inline constexpr FindingKind kNotNew{
    "not_new", Severity::warning, Effect::degrades,
    "Ask for a new card, or allow this with a profile's lifetime_errors and remapped_rows."};
inline constexpr FindingKind kDiffersFromPeers{"differs_from_peers", Severity::warning,
                                               Effect::none,
                                               "Bring the node in line with the others."};

// Its kinds are raised by `accept` and the collector, never by a node itself.
extern const HealthRule kPeersRule;

}  // namespace gpuinv
