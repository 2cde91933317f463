// Checks Slurm's configuration against the hardware, for `slurm check` and `check --slurm`.

#include <nlohmann/json.hpp>

#include "base/find.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/check.h"
#include "slurm/report.h"

namespace gpuinv {
namespace {

struct SlurmCheckFlags {
  std::optional<Path> conf;
  bool controller = false;
  OptionalText node;
  std::string fail_on = "warning";
};

// What is known of the site, and why the rest is not.
class SlurmInquiry {
 public:
  SlurmInquiry(Session& session, SlurmCheckFlags flags)
      : flags_(std::move(flags)), question_{site, session.config().slurm} {
    const Path& sysroot = session.options().sysroot;
    if (session.is_live()) question_.root = sysroot;
    question_.name = flags_.node;
    const std::string own_name = environment_variable("SLURMD_NODENAME");
    if (!own_name.empty() && session.is_live()) fill(question_.name, own_name);
    try {
      site = slurm::read_site(flags_.conf ? *flags_.conf : slurm::find_slurm_conf(sysroot));
    } catch (const Error& error) {
      if (!flags_.controller) throw;
      unknowns.emplace_back(error.what());
    }
  }

  // For one node, or without any for all.
  void ask_controller(const Inventory* node, Duration limit) try {
    if (!flags_.controller) return;
    controller_ = slurm::ask_controller(node != nullptr ? name_of(*node) : "", flags_.conf, limit);
    question_.controller = &controller_;
  } catch (const Error& error) {
    unknowns.push_back(fmt::format("the controller could not be asked: {}", error.what()));
  }

  std::string name_of(const Inventory& node) const { return slurm_name_of(node, question_); }

  slurm::NodeResult check(const Inventory& inventory) const {
    return slurm::check_node(inventory, question_);
  }

  slurm::Site site;
  std::vector<std::string> unknowns;

 private:
  SlurmCheckFlags flags_;
  std::vector<slurm::NodeState> controller_;
  slurm::Question question_;
};

int run_slurm_check(Session& session, const SlurmCheckFlags& flags) {
  if (flags.node && session.reads_many()) throw UsageError("--node is for one node");
  SlurmInquiry inquiry(session, flags);
  std::vector<slurm::NodeResult> nodes;
  if (session.reads_many()) {
    inquiry.ask_controller(nullptr, session.config().timeout);
    const auto check = [&](const Document& document) { return inquiry.check(document.inventory); };
    for (auto& saved : session.map_saved(check)) {
      if (saved.result) {
        nodes.push_back(std::move(*saved.result));
      } else {
        inquiry.unknowns.push_back(saved.error);
      }
    }
  } else {
    const Inventory inventory = session.named_document(need::kHealth).inventory;
    inquiry.ask_controller(&inventory, session.config().timeout);
    nodes.push_back(inquiry.check(inventory));
  }
  for (const slurm::NodeResult& node : nodes) {
    if (node.why_unknown) {
      inquiry.unknowns.push_back(
          fmt::format("the GPUs of {} were not checked: {}", node.name, *node.why_unknown));
    }
  }
  const auto remarks = slurm::gather_remarks(inquiry.site, nodes);
  const NodeStatus status = worse_of(
      slurm::status_of(remarks), inquiry.unknowns.empty() ? NodeStatus::ok : NodeStatus::unknown);
  std::ranges::for_each(inquiry.unknowns, complain);
  if (!session.print_as_data({{"status", name_of(status)},
                              {"problems", slurm::encode_remarks(remarks)},
                              {"unknown", inquiry.unknowns},
                              {"nodes", slurm::encode_records(nodes)}})) {
    session.print(slurm::print_remarks(remarks));
  }
  return exit_status_of(status, flags.fail_on);
}

}  // namespace

Action declare_slurm_check(CLI::App& command) {
  const auto flags = std::make_shared<SlurmCheckFlags>();
  add_value(command, "--conf", "FILE", flags->conf,
            "The slurm.conf to read, with gres.conf beside it (where Slurm looks)");
  command.add_flag("--controller", flags->controller,
                   "Also compare what `scontrol show node` says");
  add_value(command, "--node", "NAME", flags->node,
            "The node's name in Slurm, where slurmd is given it by -N");
  add_fail_on(command, flags->fail_on);
  command.footer(
      "The flags of `gpuinv --help` work here too.\n\nExample:\n"
      "  gpuinv slurm check --conf new/slurm.conf --from nodes/");
  return [flags](Session& session) { return run_slurm_check(session, *flags); };
}

std::string slurm_node_name(Session& session, const Inventory& inventory) {
  if (std::string name = environment_variable("SLURMD_NODENAME"); !name.empty()) return name;
  return SlurmInquiry(session, {.controller = true}).name_of(inventory);
}

std::vector<std::string> slurm_shortfalls(Session& session, const Inventory& inventory) {
  // A health check has little time to spare.
  constexpr std::chrono::milliseconds kControllerLimit{2500};
  SlurmInquiry inquiry(session, {.controller = true});
  inquiry.ask_controller(&inventory, kControllerLimit);
  for (const std::string& unknown : inquiry.unknowns) complain("warning: " + unknown);
  std::vector<std::string> shortfalls;
  for (const slurm::Problem& problem : inquiry.check(inventory).problems) {
    if (!problem.kind.is_shortfall) continue;
    shortfalls.push_back(fmt::format("{}:{}: {}", Path(problem.place.file).filename().string(),
                                     problem.place.line, problem.message));
  }
  return shortfalls;
}

}  // namespace gpuinv
