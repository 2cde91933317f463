#include "cli/command.h"
#include "inventory/document.h"
#include "render/formats.h"

namespace gpuinv {
namespace {

Action declare_schema(CLI::App&) {
  return [](Session& session) {
    session.print(schema_text());
    return 0;
  };
}

// It is a program of its own, so that this one needs no libcurl.
Action declare_fleet(CLI::App& command) {
  command.prefix_command()->fallthrough(false);
  return [](Session&) -> int {
    throw Error("cannot run gpuinv-fleet; it comes with the package gpuinv-agent");
  };
}

// For each format that has no flags.
Action declare_format(CLI::App& command) {
  return [format = find_format(command.get_name())](Session& session) {
    print_rendered(session, format->render(session.document(need::kAll), session.config()));
    return 0;
  };
}

// The first is what plain `gpuinv` runs.
constexpr Command kCommands[] = {
    {"list", "A table of the devices, or with --json or --yaml the whole inventory",
     "gpuinv --json > node.json", declare_list, true, 1, 2, "--json --yaml --from --type --quick"},
    {"show", "Every property of every device, or of one", "gpuinv show 0000:3b:00.0", declare_show,
     true},
    {"best", "The strongest device that this process may use",
     "CUDA_VISIBLE_DEVICES=$(gpuinv best --id) ./train", declare_best, true},
    {"topology", "How the GPUs are linked, and which adapters and CPUs are near them",
     "export NCCL_IB_HCA=$(gpuinv topology --nccl)", declare_topology, true},
    {"check", "Findings; exits 0 if ok, 1 for a warning, 2 if critical, 3 if unknown",
     "gpuinv check --expect-gpus 8 --ignore persistence_off", declare_check, true, 3, 3,
     "--expect-gpus --expect --ignore --quick --timeout --from --config --json"},
    {"test", "Test idle GPUs by running work on them; exits as check",
     "gpuinv test 0000:3b:00.0 --duration 10m", declare_test, true, 3, 3},
    {"accept", "Judge many nodes' inventories and test results together; exits as check",
     "gpuinv accept rack7/ --nodes 'gpu[101-116]' --html rack7.html", declare_accept, true, 3, 3,
     "--config --ignore --json"},
    {"status", "What each GPU is doing now, and who is on it", "gpuinv status", declare_status,
     true},
    {"faults", "What has happened to the GPUs, to whose job, and what to do",
     "gpuinv faults --since 2h", declare_faults, true},
    {"clear", "Stop holding a fault or a missing card against the node",
     "gpuinv clear 0000:3b:00.0", declare_clear},
    {"repair", "Take this drained node one step back to service; exits 2 if it needs a person",
     "gpuinv repair --dry-run", declare_repair, true, 1, 1, "--json"},
    {"slurm", "Check or write Slurm's files, for a node or with --from a cluster; drain sick nodes",
     "gpuinv slurm gres -o /etc/slurm/gres.conf", declare_slurm, false, 1, 2, "--from --output"},
    {"profile", "This node as a profile, which says what nodes like it must be",
     "gpuinv profile --nodes 'gpu[101-132]' -o /etc/gpuinv/config.d/hgx.yaml", declare_profile},
    {"condor", "What HTCondor's condor_gpu_discovery prints, for the same flags",
     "gpuinv condor -extra", declare_condor, false, 1, 1},
    {"labels", "Kubernetes node labels, as a file for Node Feature Discovery",
     "gpuinv labels -o /etc/kubernetes/node-feature-discovery/features.d/gpuinv", declare_labels},
    {"metrics", "Prometheus metrics, as a file for node_exporter",
     "gpuinv metrics -o /var/lib/prometheus/node-exporter/gpuinv.prom", declare_format},
    {"diff",
     "What changed between two inventories; exits 0 if nothing, 1 if something, 2 on trouble",
     "gpuinv --json | gpuinv diff node.json -", declare_diff, true, 2},
    {"fleet", "Ask the fleet's collector, and mark faults as known",
     "gpuinv fleet nodes --attention", declare_fleet, true},
    {"pause", "Keep all gpuinv programs off the drivers, for an upgrade or a GPU reset",
     "gpuinv pause --for 30m && nvidia-smi --gpu-reset", declare_pause},
    {"resume", "End a pause", "gpuinv resume", declare_resume},
    {"capture", "The probes' raw reports, for --replay and for bug reports",
     "gpuinv capture --anonymize -o capture.json", declare_capture},
    {"schema", "The inventory's JSON Schema", "gpuinv schema > inventory-1.schema.json",
     declare_schema},
    {"validate", "Whether files are valid inventories, with the path of each fault",
     "gpuinv validate nodes/*.json", declare_validate},
};

}  // namespace

std::span<const Command> commands() { return kCommands; }

}  // namespace gpuinv
