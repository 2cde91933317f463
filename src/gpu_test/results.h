#pragma once

// What `gpuinv test` found. docs/commands.md says what each field means.

#include "inventory/field.h"
#include "inventory/inventory.h"
#include "inventory/last_test.h"

namespace gpuinv {

// Ordered from best to worst, so that std::max gives the worst.
enum class TestStatus { skipped, ok, warning, unknown, critical };
constexpr auto names_of(TestStatus) {
  return enum_names("skipped", "ok", "warning", "unknown", "critical");
}

// Words are in hexadecimal, since many readers of JSON round 64 bits.
struct Mismatch {
  Bytes offset = 0;
  std::string expected;
  std::string found;
  std::vector<int> bits;
};

struct TestResult {
  TestName name = TestName::memory;
  TestStatus status = TestStatus::ok;
  OptionalText detail;
  std::optional<double> speed;
  std::optional<double> theoretical_speed;
  std::optional<double> like_speed;  // The median of like devices in the run.
  std::optional<bool> speed_judged;
  std::optional<int> units_reached;
  std::vector<int> wrong_units;
  std::vector<Mismatch> mismatches;
  OptionalText peer;

  // Only a worse status replaces the present one, so the first reason for it is kept.
  void mark(TestStatus how_bad, const std::string& why) {
    if (how_bad <= status) return;
    status = how_bad;
    detail = why;
  }
};

inline TestResult skipped_test(TestName name, const std::string& why) {
  return {.name = name, .status = TestStatus::skipped, .detail = why};
}

// A copy in one direction. `from` and `to` are indexes into the devices that the child opened.
struct PeerCopy {
  int from = 0;
  int to = 0;
  TestResult result;

  bool involves(int end) const { return from == end || to == end; }
};

struct EarlyEnd {
  TestStatus status = TestStatus::unknown;
  std::string why;
};

// What a child has found so far.
struct Trial {
  std::optional<TestName> running;
  Bytes memory_tested_bytes = 0;
  std::optional<double> peer_link_speed;
  bool copied_undisturbed = false;  // From a CPU near it, and while no other device did.
  std::vector<TestResult> tests;
  std::vector<PeerCopy> copies;
  std::optional<EarlyEnd> stopped;
};

// A whole device, or a partition of one.
struct DeviceOutcome {
  std::string id;
  std::string device;
  TestStatus status = TestStatus::skipped;
  OptionalText detail;
  OptionalText name;
  OptionalText serial;
  OptionalText part_number;
  OptionalText vbios;
  std::optional<PciAddress> pci_address;
  OptionalText slot;
  OptionalText driver;
  OptionalText back_end;
  std::optional<TestConditions> conditions;
  bool was_in_use = false;
  std::optional<Bytes> memory_bytes;
  Bytes memory_tested_bytes = 0;
  std::optional<int> compute_units;
  std::optional<int> peak_temperature_celsius;
  std::optional<int> peak_memory_temperature_celsius;
  std::optional<double> peak_power_watts;
  std::optional<double> power_limit_watts;
  std::vector<Slowdown> slowdown_reasons;
  std::int64_t duration_ms = 0;  // Until it was done or failed. Only the node's memory takes it.
  std::vector<TestResult> tests;
};

struct TestRun {
  TestStatus status = TestStatus::unknown;
  std::string summary;
  Generator generator;
  std::string hostname;
  std::string started_at;
  std::int64_t duration_ms = 0;
  bool remembered = false;
  std::vector<DeviceOutcome> devices;
};

void fields(Is<Mismatch> auto& mismatch, auto&& field) {
  field("offset", mismatch.offset);
  field("expected", mismatch.expected);
  field("found", mismatch.found);
  field("bits", mismatch.bits);
}

void fields(Is<TestResult> auto& test, auto&& field) {
  field("name", test.name);
  field("status", test.status);
  field("detail", test.detail);
  field("speed", test.speed);
  field("theoretical_speed", test.theoretical_speed);
  field("like_speed", test.like_speed);
  field("speed_judged", test.speed_judged);
  field("units_reached", test.units_reached);
  field("wrong_units", test.wrong_units);
  field("mismatches", test.mismatches);
  field("peer", test.peer);
}

void fields(Is<PeerCopy> auto& copy, auto&& field) {
  field("from", copy.from);
  field("to", copy.to);
  field("result", copy.result);
}

void fields(Is<EarlyEnd> auto& end, auto&& field) {
  field("status", end.status);
  field("why", end.why);
}

void fields(Is<Trial> auto& trial, auto&& field) {
  field("running", trial.running);
  field("memory_tested_bytes", trial.memory_tested_bytes);
  field("peer_link_speed", trial.peer_link_speed);
  field("copied_undisturbed", trial.copied_undisturbed);
  field("tests", trial.tests);
  field("copies", trial.copies);
  field("stopped", trial.stopped);
}

void fields(Is<DeviceOutcome> auto& device, auto&& field) {
  field("id", device.id);
  field("device", device.device);
  field("status", device.status);
  field("detail", device.detail);
  field("name", device.name);
  field("serial", device.serial);
  field("part_number", device.part_number);
  field("vbios", device.vbios);
  field("pci_address", device.pci_address);
  field("slot", device.slot);
  field("driver", device.driver);
  field("back_end", device.back_end);
  field("conditions", device.conditions);
  field("was_in_use", device.was_in_use);
  field("memory_bytes", device.memory_bytes);
  field("memory_tested_bytes", device.memory_tested_bytes);
  field("compute_units", device.compute_units);
  field("peak_temperature_celsius", device.peak_temperature_celsius);
  field("peak_memory_temperature_celsius", device.peak_memory_temperature_celsius);
  field("peak_power_watts", device.peak_power_watts);
  field("power_limit_watts", device.power_limit_watts);
  field("slowdown_reasons", device.slowdown_reasons);
  field("tests", device.tests);
}

void fields(Is<TestRun> auto& run, auto&& field) {
  field("status", run.status);
  field("summary", run.summary);
  field("generator", run.generator);
  field("hostname", run.hostname);
  field("started_at", run.started_at);
  field("duration_ms", run.duration_ms);
  field("remembered", run.remembered);
  field("devices", run.devices);
}

}  // namespace gpuinv
