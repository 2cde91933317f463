#include "slurm/repair.h"

#include <sys/wait.h>

#include "base/text.h"
#include "slurm/quota.h"
#include "slurm/run.h"

namespace gpuinv::slurm {
namespace {

// For the vendor's report, which can hang on a sick GPU, and for the site's command.
constexpr Duration kLongestProgram = std::chrono::minutes(10);

Quota repair_quota(const RepairSettings& settings) {
  return {
      .name = "repair", .limit = settings.at_once, .least = 1, .counts = [](const Drain& drain) {
        return drain.state == ServiceState::repairing;
      }};
}

bool begins_repair(const Decision& decision, const Situation& situation) {
  return decision.move == Move::take_step && situation.drain.state == ServiceState::drained;
}

Decision wait_for_turn(const Situation& situation, const Census& census) {
  return {Move::wait, situation.drain,
          fmt::format("repair.at_once allows {} at a time, and others are ahead of it",
                      count_of(census.places, "node"))};
}

class Repairer {
 public:
  Repairer(const Situation& situation, const Document& document, const RepairTools& tools)
      : at_(situation), document_(document), tools_(tools), written_(situation.drain) {}

  Decision carry_out(const Decision& decision) {
    switch (decision.move) {
      case Move::take_step:
        return take_step(decision);
      case Move::resume:
        change([&](const NodeState&) { tools_.cluster.resume(); });
        break;
      case Move::call_person:
        write(decision.drain);
        break;
      case Move::wait:
        if (has_lost_its_drain(at_.node)) write(decision.drain);
        break;
    }
    return decision;
  }

 private:
  // A scan or a test has run since the node was last read, and a person may have taken it over.
  void change(const std::function<void(const NodeState&)>& update) {
    const NodeLock lock(tools_.run_dir, at_.node.name, kReasonLock);
    lock.take();
    tools_.cluster.renew_patience();
    const NodeState node = tools_.cluster.own_state();
    if (our_drain_of(node) != written_) {
      tools_.note(node);
      throw Error("the node's reason has just changed, so nothing more was done");
    }
    update(node);
    const NodeState changed = tools_.cluster.own_state();
    written_ = our_drain_of(changed);
    tools_.note(changed);
  }

  void write(const Drain& drain) {
    change([&](const NodeState&) { tools_.cluster.drain(drain); });
  }

  // Without this, a node that never comes back would keep its place in the quota for ever.
  void give_up_on_silent_nodes() const {
    for (const NodeState& other : tools_.cluster.all_states()) {
      if (const auto decision = give_up_on(other, tools_.settings, current_time())) {
        tools_.cluster.update(other.name, keys_for(decision->drain));
      }
    }
  }

  Decision take_step(const Decision& decision) {
    const RepairProgress& progress = decision.drain.repair;
    if (begins_repair(decision, at_)) {
      Census census;
      change([&](const NodeState& node) {
        give_up_on_silent_nodes();
        census = drain_within(repair_quota(tools_.settings), tools_.cluster, node, decision.drain);
      });
      if (census.admission() != Admission::granted) return wait_for_turn(at_, census);
    } else if (progress.step != RepairStep::reboot) {
      write(decision.drain);
    }
    try {
      tools_.records.count_up_to(progress.attempt, progress.attempt > at_.drain.repair.attempt,
                                 card_named_by(at_.drain, at_.inventory), at_.now);
    } catch (const FileError& error) {
      return carry_out(
          call_for_person(at_.drain, fmt::format("its repairs cannot be counted: {}", error.what()),
                          "Mend the disk, then reboot, test and resume the node."));
    }
    if (progress.step == RepairStep::reboot) return reboot(decision);
    if (progress.step == RepairStep::test) {
      Situation testing = at_;
      testing.drain = decision.drain;
      return carry_out(after_test(testing, tools_.settings, tools_.burn_in()));
    }
    if (progress.step != RepairStep::evidence) return decision;
    save_log_and_inventory();
    save([&] { tools_.records.save_vendor_report(at_.inventory, program_limit()); });
    return {decision.move, decision.drain,
            "saved the evidence in " + tools_.records.folder().string()};
  }

  Duration program_limit() const { return std::min(kLongestProgram, tools_.settings.deadline); }

  // Evidence that cannot be had is no reason to leave the node broken.
  void save(const std::function<void()>& part) const try {
    part();
  } catch (const std::exception& error) {
    tools_.warn(fmt::format("the evidence is not whole: {}", error.what()));
  }

  void save_log_and_inventory() const {
    save([&] { tools_.records.save_kernel_log(at_.inventory, tools_.sysroot); });
    save([&] { tools_.records.save_inventory(document_); });
  }

  Decision reboot(const Decision& decision) {
    save_log_and_inventory();  // Once more, since a crash may have cut the first time short.
    const OptionalText failure = tools_.settings.command ? reboot_by_command(decision.drain)
                                                         : reboot_by_slurm(decision.drain);
    if (!failure) return decision;
    return carry_out(call_for_person(at_.drain, "it could not be rebooted: " + *failure,
                                     "Mend RebootProgram or repair.command, then reboot, test and "
                                     "resume the node."));
  }

  OptionalText reboot_by_slurm(const Drain& drain) {
    OptionalText failure;
    change([&](const NodeState&) {
      try {
        tools_.cluster.reboot(drain);
      } catch (const Overdue&) {
        throw;  // The next run sees whether the request arrived.
      } catch (const Error& error) {
        failure = error.what();
      }
    });
    return failure;
  }

  // A command that hangs or is killed may be working: the node is going down. The deadline tells.
  OptionalText reboot_by_command(const Drain& drain) {
    write(drain);
    try {
      const Outcome outcome =
          run_within(program_limit(), {"/bin/sh", "-c", tools_.settings.command.value_or("")},
                     {"SLURMD_NODENAME=" + at_.node.name});
      if (WIFEXITED(outcome.status) && outcome.status != 0) return outcome.last_line();
    } catch (const Overdue& error) {
      tools_.warn(error.what());
    }
    return std::nullopt;
  }

  const Situation& at_;
  const Document& document_;
  const RepairTools& tools_;
  std::optional<Drain> written_;  // What the node's reason says, unless another has changed it.
};

}  // namespace

Decision take_next_step(const Situation& situation, const Document& document,
                        const RepairTools& tools) {
  return Repairer(situation, document, tools).carry_out(next_step(situation, tools.settings));
}

Decision foresee_next_step(const Situation& situation, const RepairTools& tools) {
  Decision decision = next_step(situation, tools.settings);
  if (!begins_repair(decision, situation)) return decision;
  tools.cluster.renew_patience();
  const Census census = take_census(repair_quota(tools.settings), tools.cluster.all_states(),
                                    situation.node.name, situation.now);
  return census.admission() == Admission::refused ? wait_for_turn(situation, census) : decision;
}

}  // namespace gpuinv::slurm
