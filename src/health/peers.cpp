#include "health/peers.h"

#include <algorithm>

#include "base/text.h"

namespace gpuinv {
namespace {

std::optional<double> comparable_speed(const LastTest& test, TestName name) {
  const auto found = test.speeds.find(name_of(name));
  if (!test.conditions || found == test.speeds.end()) return std::nullopt;
  return std::clamp(found->second, 0.0, 1e30);  // A float must hold whatever a node says.
}

}  // namespace

Peers::Peers(std::span<const TestedGpu> gpus) {
  for (const auto& [node, test] : gpus) {
    if (!test->conditions) continue;
    auto& group = groups_[*test->conditions];
    for (const TestName name : kSteadySpeeds) {
      if (const auto speed = comparable_speed(*test, name))
        group[name].by_node.emplace_back(node, static_cast<float>(*speed));
    }
  }
  for (auto& [conditions, group] : groups_) {
    for (auto& [name, speeds] : group) {
      std::ranges::sort(speeds.by_node);
      for (std::optional<int> last; const auto& [node, speed] : speeds.by_node) {
        speeds.ascending.push_back(speed);
        if (last != node) ++speeds.nodes;
        last = node;
      }
      std::ranges::sort(speeds.ascending);
    }
  }
}

std::optional<double> Peers::median(const TestedGpu& gpu, TestName name) const {
  const auto group = gpu.test->conditions ? groups_.find(*gpu.test->conditions) : groups_.end();
  if (group == groups_.end() || !group->second.contains(name)) return std::nullopt;
  const auto& [ascending, by_node, nodes] = group->second.at(name);
  const auto first = std::ranges::lower_bound(by_node, gpu.node, {}, &NodeSpeed::first);
  const auto end = std::ranges::upper_bound(by_node, gpu.node, {}, &NodeSpeed::first);
  if (nodes - (first == end ? 0 : 1) < kFewestOtherNodes) return std::nullopt;
  // Its own node's speeds are stepped over, or a slow node would lower its own measure.
  auto middle = (std::ssize(ascending) - (end - first)) / 2;
  for (auto own = first; own != end; ++own) {
    if (own->second <= ascending[middle]) ++middle;
  }
  return ascending[middle];
}

std::optional<Lag> lag_of(const TestedGpu& gpu, TestName name, const Peers& peers) {
  const auto speed = comparable_speed(*gpu.test, name);
  const auto median = peers.median(gpu, name);
  if (!speed || !median || *speed >= kLeastOfLikeDevices * *median) return std::nullopt;
  return Lag{name, *speed, *median};
}

std::vector<Lag> slower_than_peers(const TestedGpu& gpu, const Peers& peers) {
  std::vector<Lag> lags;
  for (const TestName name : kSteadySpeeds) {
    if (const auto lag = lag_of(gpu, name, peers)) lags.push_back(*lag);
  }
  std::ranges::stable_sort(lags, {}, [](const Lag& lag) { return lag.speed / lag.median; });
  return lags;
}

std::string describe(const std::vector<Lag>& lags) {
  const auto& [name, speed, median] = lags.front();
  return fmt::format(
      "{}: {} is {:.0f}% of the {} of like GPUs on other nodes{}", name_of(name),
      format_speed(name, speed), 100 * speed / median, format_speed(name, median),
      lags.size() > 1 ? " (and " + count_of(lags.size() - 1, "other speed") + ")" : "");
}

const HealthRule kPeersRule{
    nullptr, {&kSlowerThanPeers, &kTestWarned, &kNotCompared, &kNotNew, &kDiffersFromPeers}};

}  // namespace gpuinv
