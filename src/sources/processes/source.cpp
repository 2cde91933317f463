#include "sources/processes/source.h"

#include <set>

#include "base/find.h"
#include "scan/asker.h"
#include "sources/nvidia/reports.h"
#include "sources/processes/kfd_processes.h"
#include "sources/processes/owner.h"

namespace gpuinv {
namespace {

struct ProcessesReport {
  std::vector<KfdProcesses> kfd_nodes;
  std::vector<GpuProcess> owners;
};

void fields(Is<ProcessesReport> auto& report, auto&& field) {
  field("kfd_nodes", report.kfd_nodes);
  field("owners", report.owners);
}

// No child is started where NVML has found its GPUs idle and KFD has none.
std::vector<Request> ask_for_owners(const Capture& so_far) {
  std::vector<std::string> pids;
  if (const auto* nvml = so_far.report<NvmlReport>()) {
    for (const NvmlGpu& gpu : nvml->gpus) {
      for (const GpuUse& use : gpu.uses.value_or(std::vector<GpuUse>()))
        pids.push_back(std::to_string(use.process.pid));
    }
  }
  const Answer* kfd = so_far.answer(kKfdProbe);
  if (pids.empty() && (kfd == nullptr || kfd->probe.status == ProbeStatus::absent)) return {};
  return {{.name = kProcessesProbe, .argument = join(pids, ","), .is_dispensable = true}};
}

void probe_processes(Progress<ProcessesReport>& progress, const ProbeContext& context) {
  ProcessesReport& report = progress.report;
  report.kfd_nodes = read_kfd_processes(context.sysroot);
  progress.publish();
  std::set<int> pids;
  for (const std::string& pid : split(context.argument, ","))
    pids.insert(parse_number<int>(pid).value_or(0));
  for (const KfdProcesses& node : report.kfd_nodes) {
    for (const GpuUse& use : node.uses) pids.insert(use.process.pid);
  }
  for (const int pid : pids) {
    GpuProcess process{.pid = pid};
    find_owner(context.sysroot, process);
    progress.append("/owners", report.owners, std::move(process));
  }
}

void finish_processes(const Capture& capture, Inventory& inventory) {
  const auto* report = capture.report<ProcessesReport>();
  if (report == nullptr) return;
  for (Device& device : inventory.devices) {
    for (const KfdProcesses& node : report->kfd_nodes) {
      if (!device.pci || !is_same_card(device.pci->address, node.address)) continue;
      std::ranges::copy(node.uses, std::back_inserter(made(device.uses)));
    }
    if (!device.uses) continue;
    for (GpuUse& use : *device.uses) {
      if (const GpuProcess* owner = find_by(report->owners, &GpuProcess::pid, use.process.pid))
        use.process = *owner;
    }
  }
}

}  // namespace

Source processes_source() {
  return {.name = kProcessesProbe,
          .serves = need::kProcesses,
          .stages = {{{kNvmlProbe, kKfdProbe}, ask_for_owners}},
          .ask = asked_by(probe_processes),
          .finish = finish_processes};
}

}  // namespace gpuinv
