#include "gpu_test/conclusion.h"

#include "base/find.h"
#include "base/text.h"
#include "health/offer.h"
#include "health/peers.h"

namespace gpuinv {
namespace {

void conclude_device(DeviceOutcome& device) {
  if (device.tests.empty()) return;
  std::ranges::stable_sort(device.tests, {}, &TestResult::name);
  device.status = worst_of(device.tests);
  const TestResult& worst = *find_by(device.tests, &TestResult::status, device.status);
  if (device.status == TestStatus::ok) return;
  device.detail = fmt::format("{}: {}", name_of(worst.name), worst.detail.value_or(""));
}

std::string summary_of(const TestRun& run) {
  const auto count = [&](TestStatus status) {
    return std::ranges::count(run.devices, status, &DeviceOutcome::status);
  };
  if (run.devices.empty()) return "UNKNOWN: there is no device to test";
  if (run.status == TestStatus::ok) {
    const auto skipped = count(TestStatus::skipped);
    return fmt::format("OK: {} passed{}", count_of(count(TestStatus::ok), "device"),
                       skipped > 0 ? fmt::format(", {} not tested", skipped) : "");
  }
  const DeviceOutcome& worst = *std::ranges::max_element(run.devices, {}, &DeviceOutcome::status);
  const auto others = count(worst.status) - 1;
  return fmt::format("{}: {}{}: {}", to_upper(name_of(run.status)), place_of(worst),
                     others > 0 ? fmt::format(" and {} more", others) : "",
                     worst.detail.value_or(""));
}

// A finding that was there anyway keeps the GPU out by itself, and ends when it is mended.
bool failed_at_work(const DeviceOutcome& part) {
  if (part.tests.empty()) return part.status == TestStatus::critical;
  return std::ranges::any_of(part.tests, [](const TestResult& test) {
    return test.status == TestStatus::critical && test.name != TestName::health;
  });
}

// What fails before its burn-in begins would have failed a test without one too.
int burn_in_seconds_of(const DeviceOutcome& part, Duration asked_for) {
  if (find_by(part.tests, &TestResult::name, TestName::burn_in) == nullptr) return 0;
  const Duration length =
      failed_at_work(part) ? std::min(Duration(part.duration_ms), asked_for) : asked_for;
  return static_cast<int>(std::chrono::ceil<std::chrono::seconds>(length).count());
}

void note_comparisons(const DeviceOutcome& part, TestOutcome& outcome) {
  for (const TestResult& test : part.tests) {
    if (!test.like_speed) continue;
    outcome.compared.emplace_back(name_of(test.name));
    if (test.speed < kLeastOfLikeDevices * *test.like_speed)
      outcome.behind.emplace_back(name_of(test.name));
  }
}

std::optional<TestOutcome> outcome_for(const Device& device, const TestRun& run, Duration burn_in) {
  TestOutcome outcome{.device = device.id};
  LastTest& test = outcome.test;
  bool was_sick = false;
  Bytes tested = 0;
  for (const DeviceOutcome& part : run.devices) {
    if (part.device != device.id) continue;
    outcome.pci_address = part.pci_address;
    const std::string detail =
        (part.id != device.id ? part.id + ": " : "") + part.detail.value_or("");
    if (failed_at_work(part)) {
      test = {.result = TestVerdict::failed,
              .burn_in_seconds = burn_in_seconds_of(part, burn_in),
              .detail = detail};
      return outcome;
    }
    was_sick = was_sick || part.status == TestStatus::critical;
    tested += part.memory_tested_bytes;
    test.burn_in_seconds = burn_in_seconds_of(part, burn_in);
    keep_speeds(part, test);
    note_comparisons(part, outcome);
    if (part.status == TestStatus::warning) {
      test.result = TestVerdict::warned;
      fill(test.detail, detail);
    }
  }
  if (was_sick || why_not_tested(run, device.id, units_of(device).size())) return std::nullopt;
  fill(test.detail, format_size(tested) + " of memory tested");
  return outcome;
}

}  // namespace

TestStatus worst_of(const std::vector<TestResult>& tests) {
  TestStatus worst = TestStatus::skipped;
  for (const TestResult& test : tests) worst = std::max(worst, test.status);
  return worst;
}

void conclude(TestRun& run) {
  run.status = TestStatus::skipped;
  for (DeviceOutcome& device : run.devices) {
    conclude_device(device);
    run.status = std::max(run.status, device.status);
  }
  if (run.status == TestStatus::skipped) run.status = TestStatus::unknown;
  run.summary = summary_of(run);
}

std::string place_of(const DeviceOutcome& device) {
  return device.pci_address && device.id == device.device ? to_string(*device.pci_address)
                                                          : device.id;
}

OptionalText why_not_tested(const TestRun& run, const std::string& device, std::size_t units) {
  std::size_t partitions = 0;
  for (const DeviceOutcome& part : run.devices) {
    if (part.device != device) continue;
    if (part.status == TestStatus::skipped || part.status == TestStatus::unknown)
      return part.detail.value_or("");
    if (part.was_in_use) return "it was in use, so only a part of its memory was tested";
    if (part.id == device) return std::nullopt;
    ++partitions;
  }
  if (partitions == 0) return "this process does not see it";
  if (partitions >= units) return std::nullopt;
  return fmt::format("only {} of its {} partitions took the test", partitions, units);
}

void keep_speeds(const DeviceOutcome& part, LastTest& kept) {
  if (part.id != part.device) return;
  kept.conditions = part.conditions;
  for (const TestResult& test : part.tests) {
    if (!test.speed || test.peer) continue;
    kept.speeds.emplace(name_of(test.name), *test.speed);
    if (test.speed_judged != true && contains(kSteadySpeeds, test.name)) kept.conditions.reset();
  }
}

std::vector<TestOutcome> outcomes_of(const TestRun& run, Duration burn_in,
                                     const Inventory& inventory) {
  std::vector<TestOutcome> outcomes;
  for (const Device& device : inventory.devices) {
    if (auto outcome = outcome_for(device, run, burn_in)) outcomes.push_back(std::move(*outcome));
  }
  return outcomes;
}

}  // namespace gpuinv
