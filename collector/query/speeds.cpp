#include "collector/query/speeds.h"

#include "base/find.h"
#include "collector/store/incidents.h"
#include "health/policy.h"
#include "inventory/device_choice.h"

namespace gpuinv::collector {
namespace {

TestedGpu as_tested(const CardTest& one) { return {static_cast<int>(one.node_id), &one.test}; }

std::pair<std::string_view, NodeId> tested_card(const CardTest& one) {
  return {one.device, is_made_from_address(one.device) ? one.node_id : 0};
}

std::vector<CardTest> all_latest_tests(Reader& reader) {
  std::vector<CardTest> tests;
  for (;;) {
    const std::int64_t last = tests.empty() ? 0 : tests.back().id;
    auto more = reader.read([&](Database& database) { return latest_tests_after(database, last); });
    if (more.empty()) return tests;
    std::ranges::move(more, std::back_inserter(tests));
  }
}

bool is_accepted(const CardTest& slow, const Fleet& fleet, const std::vector<std::string>& ignore) {
  Device device{.id = slow.device};
  const SharedNode node = fleet.find(slow.node_id);
  if (const auto* card = node ? find_by(node->devices(), &DeviceSummary::id, device.id) : nullptr) {
    device.name = node->model_of(*card).name;
    device.serial = card->serial;
    if (card->address) device.pci = Pci{*card->address};
  }
  return std::ranges::any_of(ignore, [&](const std::string& text) {
    const IgnoreEntry entry(text);
    return entry.code == kSlowerThanPeers.code &&
           (!entry.device || is_meant_by(device, *entry.device));
  });
}

}  // namespace

SpeedComparison compare_speeds(Reader& reader, const Fleet& fleet,
                               const std::vector<std::string>& ignore) {
  std::vector<CardTest> tests = all_latest_tests(reader);
  std::ranges::sort(tests, std::greater(), [](const CardTest& one) {
    return std::tuple(tested_card(one), one.tested_at, one.id);
  });
  std::vector<TestedGpu> gpus;
  std::ranges::transform(tests, std::back_inserter(gpus), as_tested);
  SpeedComparison result{std::make_shared<const Peers>(gpus)};
  const IncidentFilter raised{.code = {{std::string(kSlowerThanPeers.code)}}, .is_open = true};
  for (const Incident& open :
       reader.read([&](Database& database) { return all_incidents(database, raised); })) {
    result.slow_cards.try_emplace(open.node_id);
  }
  const CardTest* later = nullptr;
  for (const CardTest& one : tests) {
    const bool is_outdated = later != nullptr && tested_card(*later) == tested_card(one);
    later = &one;
    const std::vector<Lag> lags = slower_than_peers(as_tested(one), *result.peers);
    if (is_outdated || lags.empty() || is_accepted(one, fleet, ignore)) continue;
    result.slow_cards[one.node_id].push_back(
        {std::string(kSlowerThanPeers.code), kSlowerThanPeers.severity, one.device, describe(lags),
         fmt::format("{} To accept it, name it under `ignore` in the collector's configuration.",
                     kSlowerThanPeers.advice)});
  }
  return result;
}

bool SpeedComparison::is_missing_from(const Fleet& fleet) const {
  for (const auto& [id, findings] : slow_cards) {
    const SharedNode node = fleet.find(id);
    if (!node) continue;
    const bool is_warned = contains(node->snapshot->findings, kSlowerThanPeers.code);
    for (const StoredFinding& finding : findings) {
      const auto* card = find_by(node->devices(), &DeviceSummary::id, finding.device);
      if (card != nullptr && (card->state == State::ok || !is_warned)) return true;
    }
  }
  return false;
}

std::vector<Speed> speeds_of(const std::vector<CardTest>& tests, const Peers& peers) {
  std::vector<Speed> speeds;
  for (const CardTest& one : tests) {
    const std::vector<Lag> lags = slower_than_peers(as_tested(one), peers);
    for (const TestName name : kSteadySpeeds) {
      const auto value = one.test.speeds.find(name_of(name));
      if (value == one.test.speeds.end()) continue;
      speeds.push_back({one.tested_at, one.node, one.device, name, value->second,
                        peers.median(as_tested(one), name),
                        find_by(lags, &Lag::name, name) != nullptr});
    }
  }
  return speeds;
}

}  // namespace gpuinv::collector
