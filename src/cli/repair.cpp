#include "slurm/repair.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/check.h"
#include "cli/test.h"
#include "gpu_test/conclusion.h"
#include "health/offer.h"
#include "health/verdict.h"
#include "inventory/queries.h"
#include "scan/pause.h"

namespace gpuinv {
namespace {

slurm::BurnIn verdict_on_test(const TestRun& run, const Inventory& inventory) {
  using enum slurm::BurnIn::Result;
  if (run.status == TestStatus::critical) return {failed, run.summary};
  if (run.status == TestStatus::unknown) return {unfinished, run.summary};
  for (const Device& device : inventory.devices) {
    if (device.type != DeviceType::gpu || why_passed_over(inventory, device)) continue;
    if (const OptionalText why = why_not_tested(run, device.id, units_of(device).size()))
      return {unfinished, place_of(device) + ": " + *why};
  }
  return {passed, run.summary};
}

// One run of `gpuinv repair`.
class RepairCommand {
 public:
  RepairCommand(Session& session, bool dry_run)
      : session_(session),
        dry_run_(dry_run),
        file_{session.state_dir(), session.run_dir()},
        note_(file_.load()) {}

  int run() {
    if (!may_be_drained()) return report({}, "there is nothing to repair");
    slurm::Cluster cluster(slurm_node_name(session_, session_.fresh_document({}).inventory));
    std::optional<slurm::NodeLock> lock;
    if (!dry_run_ && !lock.emplace(file_.run_dir, cluster.node_name(), "repair").try_to_take()) {
      return report(note_ ? note_->status : ServiceStatus{}, "another `gpuinv repair` is at work");
    }
    const slurm::NodeState node = cluster.own_state();
    note(node);
    const auto drain = our_drain_of(node);
    if (drain && drain->state != ServiceState::needs_person) return repair(cluster, node, *drain);
    const ServiceStatus& service = note_->status;
    if (service.state == ServiceState::needs_person) {
      return report(service, service.reason.value_or(""));
    }
    return report(service, node.is_out_of_service()
                               ? fmt::format("the reason is not gpuinv's: {}", node.reason)
                               : "there is nothing to repair");
  }

 private:
  // The health check notes each drain, so a healthy node need ask neither Slurm nor its drivers.
  bool may_be_drained() {
    if (note_) return note_->status.state != ServiceState::in_service;
    const Inventory inventory = session_.fresh_document(need::kHealth | need::kAdapters).inventory;
    return verdict_on(inventory).status == NodeStatus::critical;
  }

  void note(const slurm::NodeState& node) {
    note_ = ServiceNote{service_of(node, note_, current_time())};
    try {
      if (!dry_run_) file_.store(*note_);
    } catch (const FileError& error) {
      complain(fmt::format("warning: the inventory will not show this: {}", error.what()));
    }
  }

  int repair(slurm::Cluster& cluster, const slurm::NodeState& node, const slurm::Drain& drain) {
    // The jobs are asked for first: a drained node gets no new ones, so none can be missed.
    const std::vector<slurm::Job> jobs = cluster.own_jobs();
    // Only these flags show these findings. Once a repair has begun, its test looks for processes.
    const CheckFlags flags{.idle = drain.is_for("not_idle") && drain.state == ServiceState::drained,
                           .slurm = drain.is_for("slurm_mismatch")};
    Session scan(session_.options());
    // The costly checks would disturb a job.
    const Document document =
        checked_document(scan, flags, jobs.empty() ? need::kAll : need::kHealth | need::kAdapters);
    const Inventory& inventory = document.inventory;
    const slurm::RepairTools tools{
        .cluster = cluster,
        .settings = session_.config().repair,
        .records = slurm::RepairRecords(file_.state_dir),
        .sysroot = session_.options().sysroot,
        .run_dir = file_.run_dir,
        .burn_in = [&] { return burn_in(inventory); },
        .note = [&](const slurm::NodeState& changed) { note(changed); },
        .warn = [](std::string_view text) { complain(fmt::format("warning: {}", text)); }};
    const Time now = current_time();
    const slurm::Situation situation{
        .inventory = inventory,
        .node = node,
        .drain = drain,
        .jobs = jobs,
        .is_paused = is_paused(file_.run_dir),
        .earlier_attempts = tools.records.attempts_on(card_named_by(drain, inventory), now),
        .now = now};
    const slurm::Decision decision =
        dry_run_ ? foresee_next_step(situation, tools) : take_next_step(situation, document, tools);
    ServiceStatus service{.state = decision.move == slurm::Move::resume ? ServiceState::in_service
                                                                        : decision.drain.state};
    if (service.state == ServiceState::repairing) service.step = decision.drain.repair.step;
    return report(service, (decision.move == slurm::Move::wait ? "waiting: " : "") + decision.text);
  }

  slurm::BurnIn burn_in(const Inventory& inventory) {
    Session testing(session_.options());
    return verdict_on_test(test_this_node(testing, {.burn_in = session_.config().repair.test}),
                           inventory);
  }

  int report(const ServiceStatus& service, const std::string& text) const {
    const std::string message = one_line(text);
    if (!session_.print_as_data({{"state", name_of(service.state)},
                                 {"step", service.step ? Json(name_of(*service.step)) : Json()},
                                 {"message", message},
                                 {"dry_run", dry_run_}})) {
      session_.print(
          fmt::format("{}{}{}: {}\n", dry_run_ ? "dry run: " : "", name_of(service.state),
                      service.step ? fmt::format(", {}", name_of(*service.step)) : "", message));
    }
    return service.state == ServiceState::needs_person ? 2 : 0;
  }

  Session& session_;
  bool dry_run_;
  ServiceFile file_;
  std::optional<ServiceNote> note_;
};

}  // namespace

Action declare_repair(CLI::App& command) {
  const auto dry_run = std::make_shared<bool>();
  command.add_flag("--dry-run", *dry_run, "Say what the next step would be, and change nothing");
  return [dry_run](Session& session) {
    if (!session.is_live()) throw UsageError("repair works on this node, and not on a file");
    if (session.options().type)
      throw UsageError("repair is for the whole node, so it takes no --type");
    return RepairCommand(session, *dry_run).run();
  };
}

}  // namespace gpuinv
