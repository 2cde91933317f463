#include "cli/test.h"

#include <unistd.h>

#include <csignal>

#include "base/process.h"
#include "cli/command.h"
#include "gpu_test/conclusion.h"
#include "gpu_test/run.h"
#include "gpu_test/table.h"
#include "health/verdict.h"
#include "inventory/codec.h"

namespace gpuinv {
namespace {

// Starting the compute APIs twice would take a fifth of the whole time.
Inventory inventory_for_test(Session& session) {
  const Needs needs = kSigns | need::kProcesses;
  Inventory inventory = session.fresh_document(needs).inventory;
  if (!session.options().type && !plan_needs_compute_apis(inventory)) return inventory;
  return session.fresh_document(needs | need::kRuntime | need::kOpenCl).inventory;
}

// Stores the results. Any user may test a GPU, but only root's result can keep jobs off it.
bool remember(Session& session, const std::vector<TestOutcome>& outcomes) {
  if (outcomes.empty()) return false;
  try {
    const OptionalText why_not =
        record_test({session.options().sysroot, session.state_dir(), session.run_dir()}, outcomes);
    if (why_not) complain("the node will not remember this after a reboot: " + *why_not);
    return !why_not;
  } catch (const FileError& error) {
    const bool has_failed = std::ranges::any_of(
        outcomes, [](const TestOutcome& one) { return one.test.result == TestVerdict::failed; });
    if (geteuid() == 0) {
      complain(fmt::format("the node will not remember this: {}", error.what()));
    } else if (has_failed) {
      complain("run this as root, so that the node remembers the failure");
    }
    return false;
  }
}

void tell_of_failures_that_stay(const Inventory& before, const std::vector<TestOutcome>& outcomes) {
  for (const TestOutcome& outcome : outcomes) {
    Duration needed{};
    for (const Fault& fault : before.faults) {
      if (fault.active && fault.severity == Severity::critical && fault.device == outcome.device)
        needed = std::max(needed, burn_in_of(fault));
    }
    if (outcome.test.result == TestVerdict::failed ||
        std::chrono::seconds(outcome.test.burn_in_seconds.value_or(0)) >= needed)
      continue;
    complain(
        fmt::format("{} stays out of use: it has failed a burn-in, which only a pass of "
                    "`gpuinv test --duration {}` or longer ends",
                    outcome.pci_address ? to_string(*outcome.pci_address) : outcome.device,
                    format_duration(needed)));
  }
}

int run_test(Session& session, Wishes wishes) {
  if (!session.is_live()) throw UsageError("test runs on this node, not on --from or --replay");
  wishes.of_any_type = session.options().type.has_value();
  const TestRun run = test_this_node(session, wishes);
  if (!session.print_as_data(encode(run))) {
    session.print(render_test_run(run, session.wants_colour()));
  }
  return static_cast<int>(
      parse_enum<NodeStatus>(name_of(run.status)).value_or(NodeStatus::unknown));
}

}  // namespace

// nohup lets a burn-in outlive its terminal by ignoring SIGHUP.
Descriptor take_over_interruptions() {
  if (std::signal(SIGHUP, SIG_DFL) != SIG_IGN) return take_over_signals({SIGINT, SIGTERM, SIGHUP});
  std::signal(SIGHUP, SIG_IGN);
  return take_over_signals({SIGINT, SIGTERM});
}

void replace_line_on_terminal(std::string_view line) {
  if (isatty(STDERR_FILENO) == 1) write_all(STDERR_FILENO, fmt::format("\r{}\033[K", line));
}

TestRun test_this_node(Session& session, const Wishes& wishes) {
  const Inventory before = inventory_for_test(session);
  std::vector<Target> targets = plan_test(before, wishes);
  const Descriptor interruptions = take_over_interruptions();
  const auto look = [&](Needs needs, Duration timeout) { return session.rescan(needs, timeout); };
  const auto show_progress = [&](const std::vector<Target>& now, Duration elapsed) {
    replace_line_on_terminal(render_progress(now, elapsed, wishes.burn_in));
  };
  TestRun run = run_test(before, std::move(targets),
                         {.burn_in = wishes.burn_in,
                          .patience = session.config().timeout,
                          .run_dir = session.run_dir(),
                          .cancel_descriptor = interruptions.get(),
                          .look = look,
                          .show_progress = show_progress});
  replace_line_on_terminal("");
  const std::vector<TestOutcome> outcomes = outcomes_of(run, wishes.burn_in, before);
  run.remembered = remember(session, outcomes);
  tell_of_failures_that_stay(before, outcomes);
  return run;
}

Action declare_test(CLI::App& command) {
  const auto wishes = std::make_shared<Wishes>();
  command.add_option("DEVICE", wishes->devices,
                     "As for show. Without any, all GPUs that this process may use");
  add_value(command, "--duration", "DURATION", wishes->burn_in, as_time_span,
            "Go on for this long, as a burn-in at high power");
  command.add_flag("--force", wishes->even_if_busy,
                   "Test a GPU that has processes too, in half of its free memory");
  return [wishes](Session& session) { return run_test(session, *wishes); };
}

}  // namespace gpuinv
