#pragma once

// The checks of the node and of Slurm's files, for the commands that act on their verdicts.

#include "cli/command.h"

namespace gpuinv {

struct CheckFlags {
  std::string fail_on = "warning";
  bool reason = false;
  bool idle = false;
  bool slurm = false;
  IdleDemand demand;
};

void add_check_flags(CLI::App& command, CheckFlags& flags);

// One node, with all the findings that these flags ask for. Throws Error.
Document checked_document(Session& session, const CheckFlags& flags, Needs needs = need::kVerdict);

// The name that slurmd gives, or else the one that slurm.conf has for this host.
std::string slurm_node_name(Session& session, const Inventory& inventory);

// For `check --slurm`: where the node is less than Slurm's files or its controller promise. What
// cannot be read is warned of, and is no fault of the node.
std::vector<std::string> slurm_shortfalls(Session& session, const Inventory& inventory);

}  // namespace gpuinv
