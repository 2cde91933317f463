#include "slurm/repair_plan.h"

#include "base/ids.h"
#include "base/text.h"
#include "health/remedy.h"
#include "health/verdict.h"

namespace gpuinv::slurm {
namespace {

constexpr std::string_view kReturnAdvice =
    "Reseat or replace the card, then run `gpuinv test` and resume the node.";
constexpr std::string_view kLookAdvice = "Mend that, then run `gpuinv test` and resume the node.";
constexpr std::string_view kPowerAdvice = "Look at its console, and power-cycle it.";

std::string boot_of(const Inventory& inventory) {
  return hash_text(inventory.node.boot_id.value_or("")).substr(0, 8);
}

Duration uptime_of(const Inventory& inventory) {
  return Duration(inventory.node.uptime_ms.value_or(0));
}

bool has_outlasted(const NodeState& node, Duration length, Time now) {
  return node.reason_time && now - *node.reason_time > length;
}

// One walk from the present situation to a decision.
class Planner {
 public:
  Planner(const Situation& situation, const RepairSettings& settings)
      : at_(situation), settings_(settings), verdict_(verdict_on(situation.inventory)) {}

  Decision decide() const {
    if (at_.is_paused) return wait("gpuinv is paused");
    if (at_.drain.state != ServiceState::repairing) return begin();
    const bool has_rebooted = boot_of(at_.inventory) != at_.drain.repair.boot;
    switch (at_.drain.repair.step) {
      case RepairStep::evidence:
        return has_rebooted ? settle(attempt()) : reboot();
      case RepairStep::reboot:
        if (has_rebooted) return settle(attempt());
        return wait_until(settings_.deadline, "it has not rebooted", kPowerAdvice);
      case RepairStep::settle:
        if (uptime_of(at_.inventory) < settings_.settle) return settle_further();
        return objection().value_or(step(RepairStep::test, attempt(), "testing the GPUs"));
      case RepairStep::test:
        return test_again("the test was cut short, as by a crash or a power cut");
      case RepairStep::resume:
        if (has_rebooted) return test_again("it has rebooted since its test");
        return objection().value_or(Decision{Move::resume, at_.drain, "back in service"});
      case RepairStep::unrecognised:
        break;
    }
    return call_for_person(at_.drain, "this release does not know its step", kLookAdvice);
  }

  Decision judge(const BurnIn& test) const {
    using enum BurnIn::Result;
    if (test.result == passed) return step(RepairStep::resume, attempt(), "the test has passed");
    if (test.result == unfinished) return test_again("the test did not finish: " + test.summary);
    return call_for_person(at_.drain, "it failed its test: " + test.summary, kReturnAdvice);
  }

 private:
  int attempt() const { return at_.drain.repair.attempt; }
  bool is_critical() const { return verdict_.status == NodeStatus::critical; }

  Decision wait(const std::string& why) const { return {Move::wait, at_.drain, why}; }

  Decision wait_until(Duration limit, const std::string& why, std::string_view advice) const {
    if (!has_outlasted(at_.node, limit, at_.now)) return wait(why);
    return call_for_person(at_.drain, fmt::format("after {}, {}", format_duration(limit), why),
                           advice);
  }

  Decision step(RepairStep next, int number, const std::string& text) const {
    return {Move::take_step,
            {at_.drain.cause, ServiceState::repairing, {next, number, boot_of(at_.inventory)}},
            text};
  }

  Decision settle(int number) const {
    return step(RepairStep::settle, number,
                fmt::format("letting it settle until {} after its boot",
                            format_duration(settings_.settle)));
  }

  Decision settle_further() const {
    const auto left =
        std::chrono::ceil<std::chrono::seconds>(settings_.settle - uptime_of(at_.inventory));
    return wait(fmt::format("it settles for another {}", format_duration(left)));
  }

  // The burn-in itself may be what brings the node down, so each one counts as an attempt.
  Decision test_again(const std::string& why) const {
    if (attempt() >= settings_.attempts) return call_for_person(at_.drain, why, kLookAdvice);
    Decision decision = settle(attempt() + 1);
    decision.text = why + "; " + decision.text;
    return decision;
  }

  // With the fault as it is now, which may be worse than the one that the node was drained for.
  Decision call_about_findings(std::string_view why) const {
    const Drain drain{drain_cause(at_.inventory).value_or(at_.drain.cause)};
    const Finding& worst = *std::ranges::max_element(
        at_.inventory.findings, {},
        [&](auto& finding) { return remedy_for(finding, at_.inventory); });
    return call_for_person(drain, why, worst.device ? kReturnAdvice : kLookAdvice);
  }

  // A job that runs has its own time limit. One that cannot be killed has none.
  std::optional<Decision> wait_for_jobs() const {
    if (at_.jobs.empty()) return std::nullopt;
    const bool are_stuck = std::ranges::all_of(at_.jobs, [&](const Job& job) {
      return job.is_completing && job.end && at_.now - *job.end > settings_.deadline;
    });
    if (!are_stuck) return wait(fmt::format("it still has {}", count_of(at_.jobs.size(), "job")));
    return call_for_person(at_.drain,
                           fmt::format("job {} has ended, but cannot be killed", at_.jobs[0].id),
                           "Power-cycle the node, then run `gpuinv test` and resume it.");
  }

  Decision begin() const {
    if (at_.drain.cause.is_software) return wait("the health check ends a software fault's drain");
    const Remedy remedy = remedy_for(at_.inventory);
    if (remedy == Remedy::replace) return call_about_findings("no reboot mends this");
    if (verdict_.status == NodeStatus::unknown) return wait(verdict_.summary);
    if (is_critical() && remedy == Remedy::none) return wait("no reboot mends " + verdict_.summary);
    // Any user can leave a process behind, so that is not held against the card.
    const int number = at_.drain.is_for("not_idle") ? 0 : at_.earlier_attempts + 1;
    if (number > settings_.attempts) {
      return call_for_person(
          at_.drain,
          fmt::format("it has had {} within 30 days", count_of(at_.earlier_attempts, "repair")),
          kReturnAdvice);
    }
    if (const auto decision = wait_for_jobs()) return *decision;
    if (at_.node.awaits_reboot()) return wait("someone else has asked for its reboot");
    const bool has_rebooted = has_outlasted(at_.node, uptime_of(at_.inventory), at_.now);
    if (has_rebooted || !is_critical()) return settle(number);
    return step(RepairStep::evidence, number, "saving the evidence");
  }

  Decision reboot() const {
    if (const auto decision = wait_for_jobs()) return *decision;
    if (at_.node.awaits_reboot()) {
      return wait_until(settings_.deadline, "another's reboot is still pending", kPowerAdvice);
    }
    return step(RepairStep::reboot, attempt(), "rebooting");
  }

  // What stands against a test, or against the return to service.
  std::optional<Decision> objection() const {
    const Duration limit = settings_.settle + settings_.deadline;
    if (remedy_for(at_.inventory) != Remedy::none) {
      return call_about_findings("the fault is there after the repair");
    }
    if (is_critical() || verdict_.status == NodeStatus::unknown) {
      return wait_until(limit, "its check says " + verdict_.summary, kLookAdvice);
    }
    if (at_.node.awaits_reboot() || at_.node.is("NOT_RESPONDING") || at_.node.is("INVALID_REG")) {
      return wait_until(limit, "slurmd has not registered", kLookAdvice);
    }
    return wait_for_jobs();
  }

  const Situation& at_;
  const RepairSettings& settings_;
  Verdict verdict_;
};

}  // namespace

Decision next_step(const Situation& situation, const RepairSettings& settings) {
  return Planner(situation, settings).decide();
}

Decision after_test(const Situation& situation, const RepairSettings& settings,
                    const BurnIn& verdict) {
  return Planner(situation, settings).judge(verdict);
}

Decision call_for_person(const Drain& drain, std::string_view why, std::string_view advice) {
  DrainCause cause = drain.cause;
  cause.text = fmt::format("{}; {}. {}", cause.text, as_reason(why), advice);
  cause.is_software = false;
  return {Move::call_person, {cause, ServiceState::needs_person}, cause.text};
}

std::optional<Decision> give_up_on(const NodeState& other, const RepairSettings& settings,
                                   Time now) {
  const Duration limit = settings.settle + settings.test + settings.deadline;
  const auto drain = our_drain_of(other);
  if (!drain || drain->state != ServiceState::repairing || !has_outlasted(other, limit, now)) {
    return std::nullopt;
  }
  return call_for_person(*drain,
                         fmt::format("it has given no sign for {} in the step {}",
                                     format_duration(limit), name_of(drain->repair.step)),
                         kPowerAdvice);
}

}  // namespace gpuinv::slurm
