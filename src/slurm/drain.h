#pragma once

// All that gpuinv keeps in a node's Reason. The controller holds it through any crash, reboot or
// lost disk of the node, and every other node can read it:
//
//   3a:00 Xid 48 gpu_fault ... [gpuinv]
//   too_few_gpus: found 7 GPUs, but expected 8 {inferred} [gpuinv]
//   repairing: 3a:00 Xid 48 gpu_fault ... {step=reboot attempt=1 boot=5f2c01ab} [gpuinv]
//   needs_person: 3a:00 Xid 48 gpu_fault ... [gpuinv]

#include "render/slurm/reason.h"
#include "slurm/node_state.h"
#include "sources/node_memory/files.h"

namespace gpuinv::slurm {

struct RepairProgress {
  RepairStep step = RepairStep::unrecognised;
  int attempt = 0;   // Which repair of this card it is, within 30 days.
  std::string boot;  // Stands for the boot in which the step began.

  bool operator==(const RepairProgress&) const = default;
};

struct Drain {
  DrainCause cause;
  ServiceState state = ServiceState::drained;
  RepairProgress repair;  // While the state is `repairing`.

  bool operator==(const Drain&) const = default;

  // Whether the reason names the finding with this code.
  bool is_for(std::string_view code) const;
};

std::string reason_for(const Drain& drain);

// Nothing for a node that is in service, or that someone else has taken out.
std::optional<Drain> our_drain_of(const NodeState& node);

// Before Slurm 23.11, a reboot that outlasts ResumeTimeout leaves the node down but not drained.
// Under ReturnToService=2 it would then get jobs as soon as it is back.
bool has_lost_its_drain(const NodeState& node);

// What the health check, the prolog and the epilog do about a verdict.
struct HealthAction {
  std::optional<Drain> drain;     // The reason to give the node.
  bool needs_room = false;        // The drain happens only if the brake allows it.
  std::optional<Drain> fallback;  // If the brake withholds it: the drain for a software fault.
  bool resumes = false;           // Where there is no drain, or the brake withholds it.
};

// A pure function. With `drains_only` the node is never resumed, and the scan, which may have been
// a quick one, does not reword a reason.
HealthAction health_action(const Inventory& inventory, const NodeState& node, bool drains_only);

// The inventory's `service`, from what the controller says. The last note knows when a state began,
// which Slurm forgets with each new reason.
ServiceStatus service_of(const NodeState& node, const std::optional<ServiceNote>& note, Time now);

}  // namespace gpuinv::slurm
