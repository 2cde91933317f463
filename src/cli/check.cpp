#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/command.h"
#include "health/verdict.h"
#include "render/findings.h"
#include "render/slurm/reason.h"

namespace gpuinv {
namespace {

struct CheckFlags {
  std::string fail_on = "warning";
  bool reason = false;
  bool idle = false;
  IdleDemand demand;
};

void print_verdict(Session& session, const CheckFlags& flags, const Verdict& verdict,
                   const Inventory& inventory) {
  if (session.print_as_data({{"status", name_of(verdict.status)},
                             {"summary", verdict.summary},
                             {"findings", encode_findings(inventory.findings)},
                             {"ignored_findings", encode_findings(inventory.ignored_findings)}})) {
    return;
  }
  session.print(flags.reason ? drain_reason(inventory).value_or(verdict.summary) + '\n'
                             : verdict.summary + '\n' + render_findings(inventory));
}

int check_node(Session& session, const CheckFlags& flags) {
  if (flags.idle && !session.is_live()) throw UsageError("--idle asks this node, and not a file");
  if (!flags.idle && !flags.demand.devices.empty())
    throw UsageError("'{}' was not expected; a DEVICE goes with --idle", flags.demand.devices[0]);
  const bool only_critical = flags.fail_on == "critical";
  Inventory inventory;
  try {
    if (flags.idle) session.demand_idle(flags.demand);
    inventory =
        session.fresh_document(flags.idle ? need::kVerdict | need::kProcesses : need::kVerdict)
            .inventory;
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    // In a prolog, a typo in the configuration would fail a job on every node.
    if (!only_critical) throw;
    print_verdict(session, flags,
                  {NodeStatus::unknown, as_reason(std::string("UNKNOWN: ") + error.what())}, {});
    return 0;
  }
  const Verdict verdict = verdict_on(inventory);
  print_verdict(session, flags, verdict, inventory);
  return only_critical && verdict.status != NodeStatus::critical ? 0
                                                                 : static_cast<int>(verdict.status);
}

}  // namespace

Action declare_check(CLI::App& command) {
  const auto flags = std::make_shared<CheckFlags>();
  command
      .add_option("--fail-on", flags->fail_on,
                  "With critical, exit 0 for a warning and where nothing is known")
      ->check(CLI::IsMember({"warning", "critical"}));
  command.add_flag("--reason", flags->reason, "Print one line, as a drain reason for Slurm");
  CLI::Option* idle =
      command.add_flag("--idle", flags->idle, "Processes or memory left on the GPUs are critical");
  command.add_option("DEVICE", flags->demand.devices, "With --idle: only on these");
  command
      .add_option("--job", flags->demand.job, "With --idle: pass over the processes of other jobs")
      ->type_name("ID")
      ->needs(idle);
  return [flags](Session& session) { return check_node(session, *flags); };
}

}  // namespace gpuinv
