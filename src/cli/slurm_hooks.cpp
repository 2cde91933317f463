// `gpuinv slurm health`, `prolog` and `epilog`: what slurmd runs.

#include <thread>

#include "base/find.h"
#include "base/text.h"
#include "cli/check.h"
#include "cli/faults.h"
#include "health/brake.h"
#include "health/verdict.h"
#include "render/faults.h"
#include "slurm/ended_job.h"
#include "slurm/quota.h"

namespace gpuinv {
namespace {

struct HookFlags {
  CheckFlags check;
  bool dry_run = false;
  bool drain_only = false;
  // slurmd kills a health check after 60 s.
  Duration deadline = time_since_boot() + std::chrono::seconds(55);
};

// The drivers must leave the controller its share of the time.
Session session_for_hook(GlobalOptions options) {
  fill(options.timeout, std::chrono::seconds(25));
  Session session(std::move(options));
  session.tolerate(Mistakes::anywhere);
  return session;
}

// A job waits for the prolog and the epilog.
Session session_for_job(GlobalOptions options) {
  options.quick = true;
  return session_for_hook(std::move(options));
}

// Brings the node's state in Slurm in line with one scan.
class Drainer {
 public:
  Drainer(Session& session, const HookFlags& flags, Inventory inventory)
      : session_(session),
        flags_(flags),
        inventory_(std::move(inventory)),
        verdict_(verdict_on(inventory_)),
        cluster_(slurm_node_name(session, inventory_)),
        file_{session.state_dir(), session.run_dir()} {}

  // For the health check. Throws Error.
  int drain_or_resume() {
    act();
    if (verdict_.status != NodeStatus::unknown) return 0;
    throw Error("{}: left as it is: {}", cluster_.node_name(), verdict_.summary);
  }

  // Whether jobs must stay off the node.
  bool drain() {
    if (verdict_.status != NodeStatus::critical && !has_note_to_end()) {
      say(verdict_.summary);
      return false;
    }
    try {
      act();
      return verdict_.status == NodeStatus::critical && !withheld_;
    } catch (const Error& error) {
      complain(error.what());
      // Slurm itself drains a node whose prolog fails, and knows no brake.
      return verdict_.status == NodeStatus::critical && !is_only_inferred_to_be_sick(inventory_);
    }
  }

 private:
  void say(std::string_view text) const {
    session_.print(fmt::format("{}: {}\n", cluster_.node_name(), one_line(text)));
  }

  // Only a prolog's or an epilog's note may be ended here. The health check's may rest on more than
  // a quick scan sees.
  bool has_note_to_end() const {
    const auto note = file_.load();
    return note && note->is_from_a_job;
  }

  void act() {
    if (flags_.dry_run) return say(change(cluster_.own_state()));
    const slurm::NodeLock lock(file_.run_dir, cluster_.node_name(), slurm::kReasonLock);
    lock.take();
    const Duration left = flags_.deadline - time_since_boot();
    cluster_.renew_patience(std::max(left, slurm::Cluster::kPatience));
    node_ = cluster_.own_state();
    slurm::withdraw_request(cluster_, node_);
    const std::string done = change(node_);
    note();
    say(done);
  }

  // Gives what it did, or would do.
  std::string change(const slurm::NodeState& node) {
    const slurm::HealthAction action = health_action(inventory_, node, flags_.drain_only);
    const std::string verb = flags_.dry_run ? "would set " : "set ";
    const auto drained = [&](const slurm::Drain& drain) {
      has_changed_ = true;
      withheld_.reset();
      return verb + join(keys_for(drain), " ");
    };
    if (action.drain && give_reason(node, *action.drain, action.needs_room))
      return drained(*action.drain);
    if (action.fallback && give_reason(node, *action.fallback, false))
      return drained(*action.fallback);
    const std::string braked = withheld_ ? "drain_withheld: " + *withheld_ + "; " : "";
    if (action.resumes) {
      if (!flags_.dry_run) cluster_.resume();
      has_changed_ = true;
      return braked + verb + "State=RESUME";
    }
    // It is out of service for another reason, so nothing is withheld.
    if (node.is_out_of_service()) withheld_.reset();
    return fmt::format("{}left {}{}", withheld_ ? braked : verdict_.summary + "; ",
                       join(node.flags, "+"), node.reason.empty() ? "" : " (" + node.reason + ')');
  }

  // False where the brake withholds the drain.
  bool give_reason(const slurm::NodeState& node, const slurm::Drain& drain, bool needs_room) {
    if (!needs_room) {
      if (!flags_.dry_run) cluster_.drain(drain);
      return true;
    }
    const slurm::Quota brake{
        .name = "drain",
        .limit = session_.config().slurm.drain_at_most,
        .least = kAlwaysDrained,
        .counts = [](const slurm::Drain& other) { return other.cause.is_inferred; }};
    const Census census = flags_.dry_run
                              ? take_census(brake, cluster_.all_states(), node.name, current_time())
                              : drain_within(brake, cluster_, node, drain);
    if (census.admission() != Admission::refused) return true;
    withheld_ = fmt::format(
        "it still gets jobs, since slurm.drain_at_most lets only {} of {} be drained for what is "
        "inferred: {}",
        census.places, count_of(census.gpu_nodes, "GPU node"), drain.cause.text);
    return false;
  }

  void note() const try {
    const auto earlier = file_.load();
    ServiceNote note{
        service_of(has_changed_ ? cluster_.own_state() : node_, earlier, current_time())};
    const bool is_in_service = note.status.state == ServiceState::in_service;
    // A scan that could not tell has not shown that the fault is gone.
    const bool may_persist = earlier && is_in_service && verdict_.status == NodeStatus::unknown;
    note.status.drain_withheld = may_persist ? earlier->status.drain_withheld : withheld_;
    note.is_from_a_job = flags_.drain_only && (note.status.drain_withheld || !is_in_service);
    file_.store(note);
  } catch (const Error& error) {
    complain(fmt::format("warning: the inventory will not show this: {}", error.what()));
  }

  Session& session_;
  const HookFlags& flags_;
  Inventory inventory_;
  Verdict verdict_;
  slurm::Cluster cluster_;
  ServiceFile file_;
  slurm::NodeState node_;
  bool has_changed_ = false;
  OptionalText withheld_;
};

// Whether jobs must stay off the node. A fault of gpuinv's own fails no job.
bool drain_if_sick(Session& session, const HookFlags& flags) try {
  return Drainer(session, flags, checked_document(session, flags.check).inventory).drain();
} catch (const Error& error) {
  complain(error.what());
  return false;
}

int run_health(const GlobalOptions& options, const HookFlags& flags) {
  Session session = session_for_hook(options);
  if (flags.drain_only) return drain_if_sick(session, flags) ? 2 : 0;
  return Drainer(session, flags, checked_document(session, flags.check).inventory)
      .drain_or_resume();
}

int run_prolog(const GlobalOptions& options, HookFlags flags) {
  Session session = session_for_job(options);
  flags.drain_only = true;
  return drain_if_sick(session, flags) ? 1 : 0;
}

// The faults of the job's GPUs while it ran, or else those that name the job, since the log's clock
// drifts over months.
std::vector<Fault> faults_under(const slurm::EndedJob& job, const Inventory& inventory) {
  const Time now = current_time();
  std::vector<Fault> faults;
  try {
    if (job.start && !job.gpus.empty()) {
      const Duration since = now - *job.start + std::chrono::seconds(2);
      faults =
          faults_asked_for({.devices = job.gpus, .since = since, .serious = true}, inventory, now);
    }
  } catch (const Error& error) {
    complain(error.what());
  }
  return faults.empty() ? faults_asked_for({.job = job.id, .serious = true}, inventory, now)
                        : faults;
}

void tell_of_faults(const GlobalOptions& options, const slurm::EndedJob& job, bool dry_run) try {
  Session session = session_for_job(options);
  const Inventory inventory = session.fresh_document(need::kHealth).inventory;
  const std::vector<Fault> faults = faults_under(job, inventory);
  if (faults.empty()) return;
  const std::string text =
      fmt::format("gpuinv: a GPU of {} had a fault while job {} ran on it:\n{}",
                  slurm_node_name(session, inventory), job.id, render_faults_briefly(faults));
  if (!dry_run) tell_owner(job, text);
  session.print(text);
} catch (const Error& error) {
  complain(error.what());
}

int run_epilog(const GlobalOptions& options, HookFlags flags) {
  const auto job = slurm::ended_job();
  if (!job) return 0;
  tell_of_faults(options, *job, flags.dry_run);
  flags.drain_only = true;
  flags.check.idle = !job->gpus.empty();
  flags.check.demand = {.devices = job->gpus, .job = job->id};
  if (job->gpus.empty()) {
    complain(fmt::format(
        "Slurm does not say which MIG instances job {} had, so none is checked for leftovers",
        job->id));
  }
  // A driver takes a moment to free the memory of a process that was killed.
  for (int pause = 1;; pause *= 2) {
    Session session = session_for_job(options);
    Inventory inventory = checked_document(session, flags.check).inventory;
    const auto is_leftover = [](const Finding& finding) { return finding.code.text == "not_idle"; };
    if (pause > 4 || std::ranges::none_of(inventory.findings, is_leftover)) {
      return Drainer(session, flags, std::move(inventory)).drain() ? 1 : 0;
    }
    std::this_thread::sleep_for(std::chrono::seconds(pause));
  }
}

}  // namespace

std::map<std::string, Action> declare_slurm_hooks(CLI::App& slurm) {
  const auto flags = std::make_shared<HookFlags>();
  std::map<std::string, Action> actions;
  const auto add = [&](const std::string& name, const std::string& summary, auto run) {
    CLI::App* hook = slurm.add_subcommand(name, summary);
    hook->add_flag("--dry-run", flags->dry_run, "Say what would be done, and change nothing");
    add_check_flags(*hook, flags->check);
    hook->footer("The flags of `gpuinv --help` work here too.");
    actions[name] = [flags, run](Session& session) { return run(session.options(), *flags); };
    return hook;
  };
  add("health", "Drain this node if it is critical, and resume it after a software fault",
      run_health)
      ->add_flag("--drain-only", flags->drain_only,
                 "Never resume; exit 2 if jobs must stay off the node, and otherwise 0");
  add("prolog", "Keep a job off this node if it is critical, by draining it and exiting 1",
      run_prolog);
  add("epilog", "Tell a job of its GPUs' faults, and drain this node for those or for leftovers",
      run_epilog);
  return actions;
}

}  // namespace gpuinv
