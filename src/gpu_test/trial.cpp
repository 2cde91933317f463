#include "gpu_test/trial.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>

#include <csignal>
#include <random>
#include <thread>

#include "base/cpu_list.h"
#include "base/files.h"
#include "base/find.h"
#include "gpu_test/checks.h"
#include "inventory/codec.h"
#include "scan/child.h"
#include "scan/pause.h"
#include "scan/progress.h"

namespace gpuinv {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kTrialWord = "--trial";
constexpr Bytes kMostHostMemory = 128 * kMiB;
constexpr Bytes kHostCopyBytes = 32 * kMiB;
constexpr Bytes kPeerCopyBytes = 256 * kMiB;
constexpr int kCopyTries = 4;
// A multiple of the 1 to 4, 6 or 8 blocks that a unit holds at a time, so it is full to the end.
constexpr unsigned kBlocksPerUnit = 24;
// In a burn-in, this many keep the tensor cores busy and leave room for the memory's kernels.
constexpr unsigned kLoadBlocksPerUnit = 2;
// After 25 ms of tensor work an H200 lowers its clocks to save power, so all tries end before that.
constexpr Seconds kTryTime = 3ms;

// A burn-in runs the first of these that the device can, which draws the most power.
constexpr TestName kLoads[] = {TestName::tensor, TestName::fp32, TestName::integer};

void publish_trial(const Trial& trial) { tell_parent("report", compact_json(encode(trial))); }

// Called between steps, to tell the parent. It throws if the child must stop.
void checkpoint(const TrialOrder& order, const Trial& trial) {
  if (is_paused(order.run_dir)) throw ProbeStop(ProbeStatus::failed, "stopped by `gpuinv pause`");
  publish_trial(trial);
}

// How many repeats will last `wanted`, given that `repeats` of them took `took`.
unsigned scaled_repeats(unsigned repeats, Seconds took, Seconds wanted) {
  return static_cast<unsigned>(
      std::clamp(repeats * (wanted / std::max<Seconds>(took, 20us)), 1.0, 1e6));
}

Bytes take_some_memory(Tester& tester, Bytes most) {
  const Bytes size = tester.take_memory(most);
  if (size == 0) throw ProbeStop(ProbeStatus::failed, "it has no free memory");
  return size;
}

// Memory on the far socket can be several times slower to reach. False if this process may use
// none of these CPUs.
bool move_to_cpus(std::string_view cpu_list) {
  cpu_set_t allowed;
  cpu_set_t near;
  CPU_ZERO(&near);
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return false;
  for (const int cpu : parse_cpu_list(cpu_list)) {
    if (cpu < CPU_SETSIZE && CPU_ISSET(cpu, &allowed)) CPU_SET(cpu, &near);
  }
  return sched_setaffinity(0, sizeof near, &near) == 0;
}

// Devices share switches and the host's memory, so they take turns. The turn lasts as long as the
// descriptor, which is empty if it did not come in time: its holder may be stuck.
Descriptor wait_for_turn(const std::string& turn_file) {
  constexpr int kMostTries = 1500;
  Descriptor file(open(turn_file.c_str(), O_RDWR | O_CLOEXEC));
  for (int tries = 0; file && tries < kMostTries; ++tries) {
    if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
    announce("flock");  // So that waiting is not taken for a hang.
    std::this_thread::sleep_for(Duration(2));
  }
  return {};
}

class DeviceTrial {
 public:
  DeviceTrial(Tester& tester, const TrialOrder& order, Trial& trial)
      : tester_(tester), order_(order), trial_(trial) {
    trial_.peer_link_speed = device_.peer_link_speed;
    // The tests hold references into it.
    trial_.tests.reserve(names_of(TestName{}).size());
  }

  void run() {
    const auto end = Clock::now() + Duration(order_.burn_in_ms);
    test_everything();
    while (order_.burn_in_ms > 0 && !has_failed()) {
      burn_until(std::min(end, Clock::now() + 30s));
      if (has_failed() || Clock::now() >= end) return;
      test_everything();
    }
  }

 private:
  // Memory is first because it is long enough to bring the clocks up.
  void test_everything() {
    test_memory();
    test_host_copies();
    for (const TestName kind : kKindsOfWork) test_work(kind);
  }

  bool has_failed() const {
    return find_by(trial_.tests, &TestResult::status, TestStatus::critical) != nullptr;
  }

  TestResult& result(TestName name) {
    TestResult* test = find_by(trial_.tests, &TestResult::name, name);
    return test != nullptr ? *test : trial_.tests.emplace_back(TestResult{.name = name});
  }

  TestResult& begin(TestName name) {
    TestResult& test = result(name);
    trial_.running = name;
    checkpoint(order_, trial_);
    return test;
  }

  Bytes take_all_memory() {
    const Bytes most = order_.most_memory.value_or(std::numeric_limits<Bytes>::max());
    const bool is_the_hosts = device_.shares_host_memory || order_.shares_host_memory;
    return take_some_memory(tester_, is_the_hosts ? std::min(most, kMostHostMemory) : most);
  }

  void test_memory() {
    TestResult& test = begin(TestName::memory);
    const Bytes size = take_all_memory();
    TestResult& writes = result(TestName::memory_write);
    TestResult& reads = result(TestName::memory_read);
    writes.theoretical_speed = reads.theoretical_speed = device_.memory_speed;
    for (const Pattern pattern : memory_patterns(random_())) {
      note_speed(writes, static_cast<double>(size), tester_.write(pattern));
      note_speed(reads, static_cast<double>(size), check_memory(tester_, pattern, test));
      checkpoint(order_, trial_);
    }
    trial_.memory_tested_bytes = std::max(trial_.memory_tested_bytes, size);
  }

  void test_host_copies() {
    TestResult& inward = begin(TestName::copy_to_device);
    const auto size = static_cast<double>(take_some_memory(tester_, kHostCopyBytes));
    const Pattern pattern = noise_pattern(random_());
    const auto buffer = tester_.pin_host_buffer();
    for (std::size_t word = 0; word < buffer.size(); ++word) buffer[word] = pattern.at(word);
    Descriptor turn = wait_for_turn(order_.turn_file);
    trial_.copied_undisturbed |= turn && is_near_;
    for (int tries = 0; tries < kCopyTries; ++tries) {
      note_speed(inward, size, tester_.copy_to_device());
    }
    check_memory(tester_, pattern, inward);

    TestResult& outward = begin(TestName::copy_to_host);
    tester_.write(pattern.inverse());
    for (int tries = 0; tries < kCopyTries; ++tries) {
      note_speed(outward, size, tester_.copy_to_host());
    }
    turn = {};
    check_host_buffer(buffer, pattern.inverse(), outward);
  }

  Seconds finish(const Work& work, const Exercise& exercise, TestResult& test) {
    const Sums sums = tester_.finish();
    check_sums(sums, expected_sum(exercise, work.repeats, sums), device_.unit_name, test);
    return sums.time;
  }

  static double amount_of(const Work& work, const Exercise& exercise) {
    return exercise.amount * work.blocks * work.repeats;
  }

  void test_work(TestName kind) {
    TestResult& test = begin(kind);
    if (const OptionalText why = tester_.why_not(kind)) {
      test = skipped_test(kind, *why);
      return;
    }
    if (kind == TestName::fp32) test.theoretical_speed = device_.fp32_speed;
    const Exercise exercise = make_exercise(kind, device_, random_());
    Work work{kind, exercise.operands, device_.units * kBlocksPerUnit, 1};
    for (int tries = 0; tries < 4; ++tries) {
      tester_.start(work);
      const Seconds time = finish(work, exercise, test);
      note_speed(test, amount_of(work, exercise), time);
      work.repeats = scaled_repeats(work.repeats, time, kTryTime);
    }
    if (test.units_reached && test.units_reached < device_.units) {
      test.mark(TestStatus::warning,
                fmt::format("only {} of its {} {}s took work", *test.units_reached, device_.units,
                            device_.unit_name));
    }
  }

  // Runs arithmetic beside memory traffic and checks both. The speed is the mean since the start.
  void burn_until(Clock::time_point end) {
    TestResult& test = begin(TestName::burn_in);
    take_all_memory();
    const auto can_run = [&](TestName kind) { return !tester_.why_not(kind); };
    const TestName load = *std::ranges::find_if(kLoads, can_run);
    const Exercise exercise = make_exercise(load, device_, random_());
    Work work{load, exercise.operands, device_.units * kLoadBlocksPerUnit, 1};
    do {
      const Pattern pattern = noise_pattern(random_());
      tester_.start(work);
      tester_.write(pattern);
      const Seconds reading = check_memory(tester_, pattern, test);
      const Seconds time = finish(work, exercise, test);
      burnt_operations_ += amount_of(work, exercise);
      burnt_time_ += time;
      test.speed.reset();
      note_speed(test, burnt_operations_, burnt_time_);
      work.repeats = scaled_repeats(work.repeats, time, std::min<Seconds>(2 * reading, 500ms));
      checkpoint(order_, trial_);
    } while (test.status != TestStatus::critical && Clock::now() < end);
  }

  Tester& tester_;
  const TrialOrder& order_;
  Trial& trial_;
  const Specification device_ = tester_.specification();
  const bool is_near_ = !order_.local_cpus || move_to_cpus(*order_.local_cpus);
  std::mt19937_64 random_{std::random_device()()};
  double burnt_operations_ = 0;
  Seconds burnt_time_{};
};

// One at a time, so that none competes for a link. The trial gains each as it starts.
void copy_between(std::span<const std::unique_ptr<Tester>> testers, const TrialOrder& order,
                  Trial& trial) {
  Bytes size = kPeerCopyBytes;  // All take as much as the one with the least free memory.
  for (const auto& tester : testers) size = take_some_memory(*tester, size);
  for (const auto& tester : testers) {
    if (tester->take_memory(size) != size) throw ProbeStop(ProbeStatus::failed, "it lost memory");
  }
  for (const PeerCopy& copy : order.copies) {
    TestResult& test = trial.copies.emplace_back(copy).result;
    checkpoint(order, trial);
    Tester& from = *testers[copy.from];
    Tester& to = *testers[copy.to];
    const Pattern pattern = noise_pattern(trial.copies.size());
    from.write(pattern);
    for (int tries = 0; tries < kCopyTries; ++tries) {
      if (const auto time = to.copy_from(from)) note_speed(test, static_cast<double>(size), *time);
    }
    if (test.speed) {
      check_memory(to, pattern, test);
    } else {
      test = skipped_test(test.name, "the driver allows no direct copy");
    }
  }
}

void carry_out(const TrialOrder& order) {
  Trial trial;
  // Closed only after the answer: that takes a while, and after a fault it may never end.
  std::vector<std::unique_ptr<Tester>> testers;
  try {
    checkpoint(order, trial);
    const auto all = back_ends();
    testers = (*find_by(all, &BackEnd::name, order.back_end))->open(order.addresses);
    if (order.copies.empty()) {
      DeviceTrial(*testers.front(), order, trial).run();
    } else {
      copy_between(testers, order, trial);
    }
  } catch (const DeviceFault& fault) {
    trial.stopped = {TestStatus::critical, one_line(fault.what())};
  } catch (const ProbeStop& stop) {
    const bool by_design = stop.status == ProbeStatus::skipped;
    trial.stopped = {by_design ? TestStatus::skipped : TestStatus::unknown, one_line(stop.what())};
  } catch (const std::exception& error) {  // Uncaught, it would look like a runtime's abort.
    trial.stopped = {TestStatus::unknown, one_line(error.what())};
  }
  publish_trial(trial);
  tell_parent("done");
}

}  // namespace

void run_if_trial(int argc, char** argv) {
  if (argc != 3 || std::string_view(argv[0]) != kProbeProcessName || argv[1] != kTrialWord) return;
  leave_the_caller_alone();
  std::signal(SIGPIPE, SIG_IGN);  // Nobody listens while it closes the device.
  carry_out(decode_as<TrialOrder>(parse_json(argv[2]), "order"));
  _exit(0);
}

Child& start_trial(Runner& runner, const std::string& name, const TrialOrder& order) {
  return runner.start(name, {std::string(kTrialWord), compact_json(encode(order))});
}

Trial report_of(const Child& child) {
  Trial trial;
  if (!child.last_report.empty()) trial = decode_as<Trial>(parse_json(child.last_report), "report");
  if (child.end && child.end != ProbeStatus::ok) {
    trial.stopped = {TestStatus::unknown, one_line(child.end_detail.value_or(""))};
  }
  return trial;
}

}  // namespace gpuinv
