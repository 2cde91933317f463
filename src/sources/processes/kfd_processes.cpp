#include "sources/processes/kfd_processes.h"

#include "scan/sysfs.h"

namespace gpuinv {
namespace {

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

}  // namespace

std::vector<KfdProcesses> read_kfd_processes(const Path& sysroot) {
  const Path kfd = sysroot / "sys/class/kfd/kfd";
  std::vector<KfdProcesses> nodes;
  if (!is_there(kfd / "proc")) return nodes;
  const std::vector<int> pids = numbered_entries(kfd / "proc", "");
  for (const int number : numbered_entries(kfd / "topology/nodes", "")) {
    const Path folder = kfd / "topology/nodes" / std::to_string(number);
    const auto properties = read_lines(folder / "properties");
    const auto location = parse_count<unsigned>(value_of(properties, "location_id", ' '));
    const OptionalText gpu_id = read_text(folder / "gpu_id");
    if (!location || gpu_id.value_or("0") == "0") continue;
    KfdProcesses& node = nodes.emplace_back();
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

}  // namespace gpuinv
