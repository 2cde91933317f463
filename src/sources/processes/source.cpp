#include "sources/processes/source.h"

#include <unistd.h>

#include <map>
#include <set>

#include "base/find.h"
#include "inventory/vendors.h"
#include "scan/asker.h"
#include "scan/sysfs.h"
#include "sources/nvidia/reports.h"
#include "sources/pci/source.h"
#include "sources/processes/owner.h"

namespace gpuinv {
namespace {

// The processes of a GPU, or of a partition that is a KFD node.
struct ProcessList {
  PciAddress address;
  std::vector<GpuUse> uses;
};

void fields(Is<ProcessList> auto& node, auto&& field) {
  field("address", node.address);
  field("uses", node.uses);
}

struct ProcessesReport {
  std::vector<ProcessList> kfd_nodes;
  std::vector<ProcessList> drm_devices;
  std::vector<GpuProcess> owners;
};

void fields(Is<ProcessesReport> auto& report, auto&& field) {
  field("kfd_nodes", report.kfd_nodes);
  field("drm_devices", report.drm_devices);
  field("owners", report.owners);
}

// A process gets a vram file for every GPU, also for those that it never touches.
std::optional<GpuUse> use_of_kfd_node(const Path& process, int pid, const std::string& gpu_id) {
  const auto memory = read_count<Bytes>(process / ("vram_" + gpu_id));
  const bool has_queue =
      std::ranges::any_of(list_folder(process / "queues"), [&](const std::string& queue) {
        return read_text(process / "queues" / queue / "gpuid") == gpu_id;
      });
  if (!has_queue && memory.value_or(0) == 0) return std::nullopt;
  return GpuUse{{.pid = pid}, memory};
}

// Leaves out the nodes that this process may not read.
std::vector<ProcessList> read_kfd_processes(const Path& sysroot) {
  const Path kfd = sysroot / "sys/class/kfd/kfd";
  std::vector<ProcessList> nodes;
  if (!is_there(kfd / "proc")) return nodes;
  const std::vector<int> pids = numbered_entries(kfd / "proc", "");
  for (const int number : numbered_entries(kfd / "topology/nodes", "")) {
    const Path folder = kfd / "topology/nodes" / std::to_string(number);
    const auto properties = read_lines(folder / "properties");
    const auto location = parse_count<unsigned>(value_of(properties, "location_id", ' '));
    const OptionalText gpu_id = read_text(folder / "gpu_id");
    if (!location || gpu_id.value_or("0") == "0") continue;
    ProcessList& node = nodes.emplace_back();
    node.address = {
        .domain = parse_count<std::uint32_t>(value_of(properties, "domain", ' ')).value_or(0),
        .bus = static_cast<std::uint8_t>(*location >> 8),
        .device = static_cast<std::uint8_t>(*location >> 3 & 31)};
    for (const int pid : pids) {
      if (auto use = use_of_kfd_node(kfd / "proc" / std::to_string(pid), pid, *gpu_id))
        node.uses.push_back(*use);
    }
  }
  return nodes;
}

// Intel's monitors keep every GPU open, with some memory, and so do this scan's other children.
bool only_watches(const Path& process) {
  constexpr std::string_view kMonitors[] = {"xpumd", "xpu-smi"};
  const auto status = read_lines(process / "status");
  return contains(kMonitors, value_of(status, "Name", ':')) ||
         value_of(status, "PPid", ':') == std::to_string(getppid());
}

// The pids that have each file of /dev/dri open. Nothing unless all the node's processes can be
// looked at, which takes root. A file's fdinfo would tell its memory too, but xe wakes the GPU for
// it.
std::optional<std::map<std::string, std::set<int>>> read_drm_holders(const Path& proc) {
  // A container with process ids of its own sees neither the kernel's threads nor the jobs.
  if (read_text(proc / "2/comm") != "kthreadd") return std::nullopt;
  std::map<std::string, std::set<int>> holders;
  for (const int pid : numbered_entries(proc, "")) {
    const Path process = proc / std::to_string(pid);
    if (access((process / "fd").c_str(), R_OK) != 0 && errno == EACCES) return std::nullopt;
    for (const std::string& number : list_folder(process / "fd")) {
      std::error_code error;
      const Path file = std::filesystem::read_symlink(process / "fd" / number, error);
      if (error == std::errc::permission_denied && is_there(process)) return std::nullopt;
      if (file.parent_path().filename() == "dri" && !only_watches(process))
        holders[file.filename()].insert(pid);
    }
  }
  return holders;
}

std::vector<ProcessList> read_drm_processes(const Path& sysroot,
                                            const std::vector<PciAddress>& gpus) {
  auto holders = gpus.empty() ? std::nullopt : read_drm_holders(sysroot / "proc");
  if (!holders) return {};
  std::vector<ProcessList> lists;
  for (const PciAddress& gpu : gpus) {
    const auto files = list_folder(sysroot / "sys/bus/pci/devices" / to_string(gpu) / "drm");
    if (files.empty()) continue;
    std::set<int> pids;
    for (const std::string& file : files) pids.merge((*holders)[file]);
    ProcessList& list = lists.emplace_back(ProcessList{gpu});
    for (const int pid : pids) list.uses.push_back({{.pid = pid}});
  }
  return lists;
}

// The child is given NVML's pids, and the addresses of the GPUs whose driver lists no processes.
// None is started where there are neither, and KFD has no GPU.
std::vector<Request> ask_for_owners(const Capture& so_far) {
  std::vector<std::string> words;
  if (const auto* nvml = so_far.report<NvmlReport>()) {
    for (const NvmlGpu& gpu : nvml->gpus) {
      for (const GpuUse& use : gpu.uses.value_or(std::vector<GpuUse>()))
        words.push_back(std::to_string(use.process.pid));
    }
  }
  if (const auto* pci = so_far.report<PciReport>()) {
    for (const PciFunction& function : pci->functions) {
      const Device& device = function.device;
      if (!function.role && device.type == DeviceType::gpu && !vendor_of(device).manager)
        words.push_back(to_string(device.pci->address));
    }
  }
  const Answer* kfd = so_far.answer(kKfdProbe);
  if (words.empty() && (kfd == nullptr || kfd->probe.status == ProbeStatus::absent)) return {};
  return {{.name = kProcessesProbe, .argument = join(words, ","), .is_dispensable = true}};
}

void probe_processes(Progress<ProcessesReport>& progress, const ProbeContext& context) {
  std::set<int> pids;
  std::vector<PciAddress> gpus;
  for (const std::string& word : split(context.argument, ",")) {
    if (const auto pid = parse_number<int>(word)) pids.insert(*pid);
    if (const auto address = parse_pci_address(word)) gpus.push_back(*address);
  }
  ProcessesReport& report = progress.report;
  report.kfd_nodes = read_kfd_processes(context.sysroot);
  progress.publish();
  report.drm_devices = read_drm_processes(context.sysroot, gpus);
  progress.publish();
  for (const auto* lists : {&report.kfd_nodes, &report.drm_devices}) {
    for (const ProcessList& list : *lists) {
      for (const GpuUse& use : list.uses) pids.insert(use.process.pid);
    }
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
    for (const ProcessList& node : report->kfd_nodes) {
      if (!device.pci || !is_same_card(device.pci->address, node.address)) continue;
      std::ranges::copy(node.uses, std::back_inserter(made(device.uses)));
    }
    for (const ProcessList& holders : report->drm_devices) {
      if (device.pci && device.pci->address == holders.address) device.uses = holders.uses;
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
          .stages = {{{kPciProbe, kNvmlProbe, kKfdProbe}, ask_for_owners}},
          .ask = asked_by(probe_processes),
          .finish = finish_processes};
}

}  // namespace gpuinv
