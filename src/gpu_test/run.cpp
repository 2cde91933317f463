#include "gpu_test/run.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/find.h"
#include "gpu_test/conclusion.h"
#include "gpu_test/judgement.h"
#include "gpu_test/trial.h"
#include "health/idle.h"

namespace gpuinv {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLongestGlance = 3s;

// Half of what is free, so that the job that is there can still grow.
Bytes share_of_busy(const Target& target) {
  const Bytes used = target.device().readings.memory_used_bytes.value_or(0);
  return std::max((target.unit.memory_bytes().value_or(0) - used) / 2, 64 * kMiB);
}

// MIG compute instances that share their memory are tested at once, so each gets a part of it. A
// tenth is left for their contexts.
std::optional<Bytes> most_memory_for(const Target& target, const std::vector<Target>& all) {
  const auto sharers = std::ranges::count_if(all, [&](const Target& other) {
    return other.back_end != nullptr && other.unit.device == target.unit.device &&
           other.unit.partition != nullptr &&
           shares_memory(*other.unit.partition, *target.unit.partition);
  });
  if (target.outcome.was_in_use) return share_of_busy(target) / std::max<Bytes>(sharers, 1);
  const std::optional<Bytes> memory = target.unit.memory_bytes();
  return sharers > 1 && memory ? std::optional(*memory / 10 * 9 / sharers) : std::nullopt;
}

void take_report(const Trial& report, Target& target) {
  target.trial = report;
  DeviceOutcome& outcome = target.outcome;
  outcome.memory_tested_bytes = report.memory_tested_bytes;
  outcome.tests = report.tests;
  if (!report.stopped) return;
  TestResult* last = find_by(outcome.tests, &TestResult::name, report.running);
  if (last == nullptr) {
    outcome.status = report.stopped->status;
    outcome.detail = report.stopped->why;
    return;
  }
  last->mark(report.stopped->status, report.stopped->why);
  std::erase_if(outcome.tests, [](const TestResult& test) {
    const bool was_measured = test.speed || test.name == TestName::memory;
    return test.status == TestStatus::ok && !was_measured;
  });
}

class Supervisor {
 public:
  Supervisor(const Inventory& before, std::vector<Target>& targets, const TestOptions& options)
      : before_(before), targets_(targets), options_(options) {}

  void run() {
    for (Target& target : targets_) {
      if (target.back_end == nullptr) continue;
      working_.push_back({&start_trial(runner_, target.outcome.id, order_for(target)), &target});
    }
    if (working_.empty()) return;
    listen_to_the_end();
    for (const auto& [child, target] : working_) {
      take_report(final_report_of(*child, target->back_end->traits_of(target->device())), *target);
      target->outcome.duration_ms = child->duration.count();
    }
    for (const BackEnd* back_end : back_ends()) copy_between_linked(*back_end);
    const Inventory after = options_.look(kSigns, options_.patience);
    for (Target& target : targets_) {
      if (!target.outcome.tests.empty()) judge_signs(before_, after, elapsed(), target);
    }
    judge_speeds(before_, targets_);
    see_children_off();
  }

 private:
  struct Worker {
    Child* child;
    Target* target;  // Null for the child that copies between several.
  };

  Duration elapsed() const { return std::chrono::round<Duration>(Clock::now() - started_); }

  TrialOrder order_for(const Target& target) const {
    const Device& device = target.device();
    return {.back_end = std::string(target.back_end->name),
            .addresses = {target.address},
            .most_memory = most_memory_for(target, targets_),
            .shares_host_memory = device.memory_shared_with_host == true,
            .burn_in_ms = options_.burn_in.count(),
            .local_cpus = device.pci ? device.pci->local_cpus : std::nullopt,
            .turn_file = fmt::format("/proc/{}/fd/{}", getpid(), turn_.get()),
            .run_dir = options_.run_dir};
  }

  void copy_between_linked(const BackEnd& back_end) {
    const std::vector<Target*> ends = choose_ends(back_end, targets_);
    if (ends.empty()) return;
    if (cancelled_) return take_copies({.stopped = EarlyEnd{.why = "interrupted"}}, ends);
    TrialOrder order{.back_end = std::string(back_end.name),
                     .copies = plan_copies(ends),
                     .run_dir = options_.run_dir};
    for (const Target* end : ends) order.addresses.push_back(end->address);
    see_children_off();  // A GPU in exclusive mode has room for one context.
    working_.push_back({&start_trial(runner_, "copies", order), nullptr});
    listen_to_the_end();
    take_copies(final_report_of(*working_.front().child), ends);
  }

  void listen_to_the_end() {
    auto next_glance = Clock::now() + 400ms;
    auto last_turn = Clock::now();
    auto awake_since = last_turn;
    while (!runner_.all_ended() && !cancelled_) {
      cancelled_ = !runner_.listen(next_glance, options_.cancel_descriptor);
      const auto now = Clock::now();
      // A scheduler suspends a job's processes all together, and that silence is no hang.
      if (now - std::exchange(last_turn, now) > kLongestGlance + 1s) awake_since = now;
      for (const auto& [child, target] : working_) {
        if (now - std::max(child->last_heard, awake_since) <= options_.patience) continue;
        Runner::give_up(*child, "no answer within " + format_duration(options_.patience));
      }
      if (now < next_glance || runner_.all_ended() || cancelled_) continue;
      glance();
      next_glance = Clock::now() + (elapsed() < 3s ? 150ms : 1000ms);
    }
    runner_.stop_all("interrupted");
  }

  void glance() {
    const Inventory now = options_.look(need::kHealth, kLongestGlance);
    for (const auto& [child, target] : working_) {
      if (target == nullptr || child->end) continue;
      target->trial = report_of(*child);
      if (target->trial.running) note_readings(now, *target);
    }
    options_.show_progress(targets_, elapsed());
  }

  // A device that took work and never finished it has failed. One that was never opened is unknown.
  Trial final_report_of(const Child& child, const DeviceTraits& traits = {}) const {
    Trial report = report_of(child);
    const bool was_working = report.running || !report.copies.empty();
    const bool has_aborted =
        child.end_detail.value_or("").starts_with(fmt::format("signal {} ", SIGABRT));
    const bool gave_up =
        child.end == ProbeStatus::timeout || (has_aborted && traits.aborts_at_faults);
    if (report.stopped && gave_up && was_working && !cancelled_) {
      report.stopped->status = TestStatus::critical;
    }
    return report;
  }

  // The next job needs their memory. A child that is stuck in its driver is not waited for.
  void see_children_off() {
    working_.clear();
    runner_.finish();
    const auto end = Clock::now() + std::min<Duration>(options_.patience, 10s);
    while (!runner_.reap() && Clock::now() < end) std::this_thread::sleep_for(2ms);
  }

  const Inventory& before_;
  std::vector<Target>& targets_;
  const TestOptions& options_;
  const Clock::time_point started_ = Clock::now();
  const Descriptor turn_{memfd_create("turn", MFD_CLOEXEC)};
  Runner runner_;
  std::vector<Worker> working_;
  bool cancelled_ = false;
};

}  // namespace

TestRun run_test(const Inventory& before, std::vector<Target> targets, const TestOptions& options) {
  TestRun run{.hostname = before.node.hostname, .started_at = format_time(current_time())};
  const auto started = Clock::now();
  Supervisor(before, targets, options).run();
  run.duration_ms = std::chrono::round<Duration>(Clock::now() - started).count();
  for (Target& target : targets) run.devices.push_back(std::move(target.outcome));
  conclude(run);
  return run;
}

}  // namespace gpuinv
