#include "gpu_test/table.h"

#include "base/find.h"
#include "base/text.h"
#include "gpu_test/conclusion.h"
#include "gpu_test/judgement.h"

namespace gpuinv {
namespace {

constexpr std::size_t kNoteIndent = 10;

// Where there are several copies between devices, this shows the slowest.
std::optional<double> slowest_of(const DeviceOutcome& device, TestName name) {
  std::optional<double> least;
  for (const TestResult& test : device.tests) {
    if (test.name == name && test.speed && (!least || test.speed < least)) least = test.speed;
  }
  return least;
}

std::string speed_table(const TestRun& run, bool colour) {
  std::vector<Row> rows{{"DEVICE", "RESULT", "MEMORY"}, {"", "", "tested"}};
  add_speed_headings(rows, kSpeedColumns, colour);
  for (const DeviceOutcome& device : run.devices) {
    Row& row = rows.emplace_back(
        Row{place_of(device), result_cell(name_of(device.status), colour),
            device.memory_tested_bytes > 0 ? format_size(device.memory_tested_bytes) : "-"});
    for (const SpeedColumn& column : kSpeedColumns)
      row.emplace_back(speed_cell(column.test, slowest_of(device, column.test)));
  }
  return align_columns(rows, 100, 0);
}

std::vector<std::string> peaks_of(const DeviceOutcome& device) {
  std::vector<std::string> peaks;
  if (const auto heat = device.peak_temperature_celsius)
    peaks.push_back(fmt::format("{} C", *heat));
  if (const auto heat = device.peak_memory_temperature_celsius) {
    peaks.push_back(fmt::format("memory {} C", *heat));
  }
  if (const auto power = device.peak_power_watts) {
    const auto limit = device.power_limit_watts;
    peaks.push_back(
        fmt::format("{:.0f} W{}", *power, limit ? fmt::format(" of {:.0f}", *limit) : ""));
  }
  return peaks;
}

std::string burn_in_note(const DeviceOutcome& device, double speed) {
  std::string note = "sustained " + format_speed(TestName::burn_in, speed);
  if (const auto peaks = peaks_of(device); !peaks.empty()) note += "; at most " + join(peaks, ", ");
  if (!device.slowdown_reasons.empty()) note += "; slowed by " + describe(device.slowdown_reasons);
  return note;
}

using NameGroup = std::pair<std::string, std::vector<std::string>>;

// Adds the name to the group with this key, which keeps its place in the order of arrival.
void add_to_group(std::vector<NameGroup>& groups, const std::string& key, std::string_view name) {
  NameGroup* group = find_by(groups, &NameGroup::first, key);
  (group != nullptr ? *group : groups.emplace_back(key, std::vector<std::string>()))
      .second.emplace_back(name);
}

// One for each reason, such as "bf16, tf32: its tensor cores lack this format".
std::vector<std::string> notes_of(const DeviceOutcome& device, TestStatus status) {
  std::vector<std::string> notes;
  if (device.tests.empty() && device.status == status)
    notes.push_back("not tested: " + device.detail.value_or(""));
  std::vector<NameGroup> reasons;
  for (const TestResult& test : device.tests) {
    if (status != TestStatus::ok) {
      if (test.status == status)
        add_to_group(reasons, test.detail.value_or(""), name_of(test.name));
    } else if (test.name == TestName::burn_in && test.speed) {
      notes.push_back(burn_in_note(device, *test.speed));
    }
  }
  for (const auto& [detail, tests] : reasons) notes.push_back(join(tests, ", ") + ": " + detail);
  return notes;
}

// What is the same for several devices is said once.
std::string notes_on(const TestRun& run) {
  std::string lines;
  for (const auto status : {TestStatus::critical, TestStatus::unknown, TestStatus::warning,
                            TestStatus::ok, TestStatus::skipped}) {
    std::vector<NameGroup> notes;
    for (const DeviceOutcome& device : run.devices) {
      for (const std::string& note : notes_of(device, status))
        add_to_group(notes, note, place_of(device));
    }
    for (const auto& [note, places] : notes) {
      const std::string who = places.size() == run.devices.size() ? "" : join(places, ", ") + " ";
      lines += fmt::format("{:<{}}{}\n", status == TestStatus::ok ? "burn-in" : name_of(status),
                           kNoteIndent, wrap(who + note, kNoteIndent));
    }
  }
  return lines.empty() ? lines : '\n' + lines;
}

}  // namespace

void add_speed_headings(std::vector<Row>& rows, std::span<const SpeedColumn> columns, bool colour) {
  for (const auto& [test, title, unit] : columns) {
    rows[0].emplace_back(title);
    rows[1].emplace_back(unit);
  }
  for (Cell& title : rows[0]) title.style = colour ? "1" : "";
}

Cell result_cell(std::string_view status, bool colour) {
  constexpr std::string_view kStyles[] = {"", "32", "33", "35", "31"};
  const TestStatus known = parse_enum<TestStatus>(status).value_or(TestStatus::skipped);
  return {status, colour ? kStyles[static_cast<int>(known)] : ""};
}

std::string speed_cell(TestName name, std::optional<double> speed) {
  if (!speed) return "-";
  const double figure = *speed / (is_arithmetic(name) ? 1e12 : 1e9);
  return fmt::format(fmt::runtime(figure < 100 ? "{:.3g}" : "{:.0f}"), figure);
}

std::string render_test_run(const TestRun& run, bool colour) {
  if (run.devices.empty()) return run.summary + '\n';
  return run.summary + "\n\n" + speed_table(run, colour) + notes_on(run);
}

std::string render_progress(const std::vector<Target>& targets, Duration elapsed,
                            Duration burn_in) {
  DeviceOutcome hottest;
  std::optional<TestName> running;
  std::size_t failed = 0;
  for (const Target& target : targets) {
    const DeviceOutcome& device = target.outcome;
    hottest.peak_temperature_celsius =
        std::max(hottest.peak_temperature_celsius, device.peak_temperature_celsius);
    hottest.peak_power_watts = std::max(hottest.peak_power_watts, device.peak_power_watts);
    running = std::max(running, target.trial.running);
    failed += worst_of(target.trial.tests) == TestStatus::critical ? 1 : 0;
  }
  std::string line = format_duration(std::chrono::floor<std::chrono::seconds>(elapsed));
  if (burn_in > Duration::zero()) line += " of " + format_duration(burn_in);
  line += fmt::format(": {}", running ? name_of(*running) : "starting");
  if (const auto peaks = peaks_of(hottest); !peaks.empty())
    line += "; at most " + join(peaks, ", ");
  return failed > 0 ? line + fmt::format("; {} failed", failed) : line;
}

}  // namespace gpuinv
