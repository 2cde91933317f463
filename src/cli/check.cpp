#include "cli/check.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "health/verdict.h"
#include "render/columns.h"
#include "render/findings.h"
#include "render/slurm/reason.h"
#include "sources/survey.h"

namespace gpuinv {
namespace {

Json encode_verdict(const Verdict& verdict, const Inventory& inventory) {
  return {{"status", name_of(verdict.status)},
          {"summary", verdict.summary},
          {"findings", encode_findings(inventory.findings)},
          {"ignored_findings", encode_findings(inventory.ignored_findings)}};
}

void print_verdict(Session& session, const CheckFlags& flags, const Verdict& verdict,
                   const Inventory& inventory) {
  if (session.print_as_data(encode_verdict(verdict, inventory))) return;
  session.print(flags.reason ? drain_reason(inventory).value_or(verdict.summary) + '\n'
                             : verdict.summary + '\n' + render_findings(inventory));
}

// Prints a row for each node. A file that cannot be read counts as a node whose health is unknown.
int check_saved_nodes(Session& session, const CheckFlags& flags) {
  struct Judged {
    OptionalText hostname;
    Verdict verdict;
    Json data;
  };
  const auto judge = [](const Document& document) {
    const Verdict verdict = verdict_on(document.inventory);
    return Judged{document.inventory.node.hostname, verdict,
                  encode_verdict(verdict, document.inventory)};
  };
  NodeStatus worst = NodeStatus::ok;
  std::vector<Row> rows;
  Json nodes = Json::array();
  for (auto& saved : session.map_saved(judge)) {
    const Verdict unread{NodeStatus::unknown, one_line("UNKNOWN: " + saved.error)};
    Judged node =
        saved.result ? std::move(*saved.result) : Judged{{}, unread, encode_verdict(unread, {})};
    worst = worse_of(worst, node.verdict.status);
    rows.push_back({node.hostname.value_or(saved.name), node.verdict.summary});
    node.data["hostname"] = node.hostname ? Json(*node.hostname) : Json();
    node.data["file"] = input_name(saved.file);
    nodes.push_back(std::move(node.data));
  }
  if (!session.print_as_data({{"status", name_of(worst)}, {"nodes", std::move(nodes)}})) {
    session.print(align_columns(rows));
  }
  return exit_status_of(worst, flags.fail_on);
}

void refuse_wrong_flags(const Session& session, const CheckFlags& flags) {
  if (flags.idle && !session.is_live()) throw UsageError("--idle asks this node, and not a file");
  if (!flags.idle && !flags.demand.devices.empty())
    throw UsageError("'{}' was not expected; a DEVICE goes with --idle", flags.demand.devices[0]);
  if (flags.slurm && session.reads_many())
    throw UsageError("for many nodes, use gpuinv slurm check");
}

int check_node(Session& session, const CheckFlags& flags) {
  refuse_wrong_flags(session, flags);
  session.tolerate(flags.fail_on == "critical" ? Mistakes::anywhere : Mistakes::in_configuration);
  if (session.reads_many()) return check_saved_nodes(session, flags);
  Inventory inventory;
  try {
    inventory = checked_document(session, flags).inventory;
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    // In a prolog, a fault of gpuinv's own would fail a job on every node.
    if (flags.fail_on != "critical") throw;
    print_verdict(session, flags,
                  {NodeStatus::unknown, as_reason(std::string("UNKNOWN: ") + error.what())}, {});
    return 0;
  }
  const Verdict verdict = verdict_on(inventory);
  print_verdict(session, flags, verdict, inventory);
  return exit_status_of(verdict.status, flags.fail_on);
}

}  // namespace

Document checked_document(Session& session, const CheckFlags& flags, Needs needs) {
  refuse_wrong_flags(session, flags);
  if (flags.idle) session.demand_idle(flags.demand);
  Document document = session.fresh_document(flags.idle ? needs | need::kProcesses : needs);
  if (!flags.slurm) return document;
  return under_policy(document,
                      {.ignore = session.config().ignore,
                       .slurm_shortfalls = slurm_shortfalls(session, document.inventory)});
}

void add_check_flags(CLI::App& command, CheckFlags& flags) {
  add_fail_on(command, flags.fail_on);
  command.add_flag("--slurm", flags.slurm,
                   "Fewer GPUs, CPUs or memory than Slurm promises of the node are critical");
  command.add_flag("--reason", flags.reason, "Print one line, as a drain reason for Slurm");
  CLI::Option* idle =
      command.add_flag("--idle", flags.idle, "Processes or memory left on the GPUs are critical");
  command.add_option("DEVICE", flags.demand.devices, "With --idle: look only at these GPUs");
  add_value(command, "--job", "ID", flags.demand.job,
            "With --idle: pass over the processes of other jobs")
      ->needs(idle);
}

Action declare_check(CLI::App& command) {
  const auto flags = std::make_shared<CheckFlags>();
  add_check_flags(command, *flags);
  return [flags](Session& session) { return check_node(session, *flags); };
}

}  // namespace gpuinv
