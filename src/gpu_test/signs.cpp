#include "base/find.h"
#include "base/text.h"
#include "gpu_test/judgement.h"
#include "inventory/queries.h"
#include "sources/kernel_log/logged_fault.h"
#include "sources/node_memory/source.h"

namespace gpuinv {
namespace {

// Later scans leave out the compute APIs, and a lost card has lost its id.
const Device* same_device_in(const Inventory& inventory, const Device& device) {
  return device.pci ? device_at(inventory, device.pci->address) : find_device(inventory, device.id);
}

using Counter = std::optional<std::int64_t> Readings::*;

std::optional<std::int64_t> rise_of(Counter counter, const Readings& before,
                                    const Readings& after) {
  if (!(before.*counter) || !(after.*counter)) return std::nullopt;
  return std::max<std::int64_t>(*(after.*counter) - *(before.*counter), 0);
}

TestResult test_of_ecc(const Readings& before, const Readings& after) {
  const auto corrected = rise_of(&Readings::corrected_errors, before, after);
  const auto uncorrected = rise_of(&Readings::uncorrected_errors, before, after);
  if (!before.corrected_errors && !before.uncorrected_errors) {
    return skipped_test(TestName::ecc, "its driver gave no count");
  }
  TestResult test{.name = TestName::ecc};
  if (!corrected && !uncorrected) {
    test.mark(TestStatus::unknown, "its driver gave no count afterwards");
  }
  if (uncorrected > 0) {
    test.mark(TestStatus::critical, count_of(*uncorrected, "new uncorrected memory error"));
  }
  if (corrected > 0) {
    test.mark(TestStatus::warning, count_of(*corrected, "new corrected memory error"));
  }
  return test;
}

// Healthy links replay now and then.
TestResult test_of_replays(const Readings& before, const Readings& after, Duration between) {
  constexpr int kMostPerMinute = 60;
  const auto replays = rise_of(&Readings::pcie_replays, before, after);
  if (!replays) return skipped_test(TestName::replays, "its driver gave no count");
  TestResult test{.name = TestName::replays};
  if (*replays > 0) test.detail = count_of(*replays, "new PCIe replay");
  const auto minutes = std::chrono::ceil<std::chrono::minutes>(between).count();
  if (*replays > kMostPerMinute * minutes) test.status = TestStatus::warning;
  return test;
}

void add_reasons(const Readings& readings, std::vector<Slowdown>& reasons) {
  for (const Slowdown reason : readings.slowdown.value_or(std::vector<Slowdown>())) {
    if (reason != Slowdown::idle && !contains(reasons, reason)) reasons.push_back(reason);
  }
}

// The memory test alone takes an H200 to its power limit, which costs it at most 3% of its clock.
// If that excused its speeds, none would ever be judged.
bool is_near_full_clock(const Device& device, const Readings& readings) {
  return device.max_clock_mhz && readings.clock_mhz >= 0.95 * *device.max_clock_mhz;
}

// A power cap on an idle card, which some always show, says nothing of one at work.
TestResult test_of_slowdown(const Readings& before, std::vector<Slowdown> reasons) {
  if (!before.slowdown) return skipped_test(TestName::slowdown, "its driver gives no reasons");
  add_reasons(before, reasons);
  std::erase_if(reasons, std::not_fn(is_emergency));
  TestResult test{.name = TestName::slowdown};
  if (!reasons.empty()) test.mark(TestStatus::warning, "it was slowed by " + describe(reasons));
  return test;
}

// Repeated log lines are merged into one fault, so a new line shows only in the total count.
std::int64_t lines_like(const Fault& fault, const Inventory& inventory) {
  std::int64_t lines = 0;
  for (const Fault& other : inventory.faults) {
    const bool is_like = is_same_trouble(fault, other) && other.pci_address == fault.pci_address;
    if (is_like && other.boot_id == fault.boot_id) lines += other.count;
  }
  return lines;
}

TestResult test_of_log(const Inventory& before, const Inventory& after, const Device& device) {
  if (!device.pci) return skipped_test(TestName::kernel_log, "the log names only PCI devices");
  for (const Inventory* scan : {&before, &after}) {
    if (probe_is_ok(*scan, kKernelLogProbe)) continue;
    const Probe* probe = find_probe(*scan, kKernelLogProbe);
    return skipped_test(TestName::kernel_log,
                        probe != nullptr && probe->detail ? *probe->detail : "it was not read");
  }
  TestResult test{.name = TestName::kernel_log};
  for (const Fault& fault : after.faults) {
    if (fault.kind == FaultKind::test || !is_same_card(fault.pci_address, device.pci->address) ||
        lines_like(fault, after) <= lines_like(fault, before)) {
      continue;
    }
    if (!test.detail) test.detail = describe(fault);
    if (fault.severity == Severity::warning) test.mark(TestStatus::warning, describe(fault));
    if (fault.severity == Severity::critical) test.mark(TestStatus::critical, describe(fault));
  }
  return test;
}

// Any critical finding fails the device, except that of an earlier test, which this run replaces.
TestResult test_of_health(const Inventory& after, const Device* device) {
  if (device == nullptr) return skipped_test(TestName::health, "only its compute API shows it");
  TestResult test{.name = TestName::health};
  for (const Finding& finding : after.findings) {
    if (finding.device == device->id && finding.severity == Severity::critical &&
        !kTestFailed.is(finding)) {
      test.mark(TestStatus::critical, fmt::format("{}: {}", finding.code.text, finding.message));
    }
  }
  return test;
}

}  // namespace

bool is_emergency(Slowdown reason) {
  return reason == Slowdown::hardware || reason == Slowdown::thermal ||
         reason == Slowdown::power_brake;
}

std::string describe(const std::vector<Slowdown>& reasons) {
  std::vector<std::string> names;
  names.reserve(reasons.size());
  for (const Slowdown reason : reasons) names.emplace_back(name_of(reason));
  return join(names, ", ");
}

void note_readings(const Inventory& now, Target& target) {
  const Device* device = same_device_in(now, target.device());
  if (device == nullptr) return;
  const Readings& readings = device->readings;
  DeviceOutcome& outcome = target.outcome;
  const auto raise = [](auto& peak, const auto& reading) { peak = std::max(peak, reading); };
  raise(outcome.peak_temperature_celsius, readings.temperature_celsius);
  raise(outcome.peak_memory_temperature_celsius, readings.memory_temperature_celsius);
  raise(outcome.peak_power_watts, readings.power_watts);
  add_reasons(readings, outcome.slowdown_reasons);
  if (find_by(target.trial.tests, &TestResult::name, TestName::burn_in) != nullptr) return;
  Readings costly = readings;
  if (costly.slowdown && is_near_full_clock(target.device(), readings)) {
    std::erase(*costly.slowdown, Slowdown::power_cap);
  }
  add_reasons(costly, target.first_slowdowns);
}

void judge_signs(const Inventory& before, const Inventory& after, Duration between,
                 Target& target) {
  note_readings(after, target);
  const Device* device = same_device_in(after, target.device());
  const Readings& first = target.device().readings;
  const Readings last = device != nullptr ? device->readings : Readings{};
  std::vector<TestResult>& tests = target.outcome.tests;
  tests.push_back(test_of_ecc(first, last));
  tests.push_back(test_of_replays(first, last, between));
  tests.push_back(test_of_slowdown(first, target.outcome.slowdown_reasons));
  tests.push_back(test_of_log(before, after, target.device()));
  tests.push_back(test_of_health(after, device));
}

}  // namespace gpuinv
