#include "sources/host/source.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include <set>

#include "base/cpu_list.h"
#include "base/files.h"
#include "base/find.h"
#include "scan/asker.h"
#include "scan/sysfs.h"
#include "sources/host/kernel.h"
#include "sources/merge.h"

namespace gpuinv {
namespace {

// ARM's kernels give only these two numbers.
struct ArmCore {
  std::string_view implementer;
  std::string_view part;
  std::string_view name;
};

constexpr ArmCore kArmCores[] = {
    {"0x41", "0xd07", "Cortex-A57"},   {"0x41", "0xd08", "Cortex-A72"},
    {"0x41", "0xd0c", "Neoverse-N1"},  {"0x41", "0xd40", "Neoverse-V1"},
    {"0x41", "0xd42", "Cortex-A78AE"}, {"0x41", "0xd49", "Neoverse-N2"},
    {"0x41", "0xd4f", "Neoverse-V2"},  {"0x41", "0xd83", "Neoverse-V3AE"},
    {"0x41", "0xd84", "Neoverse-V3"},  {"0x41", "0xd85", "Cortex-X925"},
    {"0x41", "0xd87", "Cortex-A725"},  {"0x41", "0xd8e", "Neoverse-N3"},
    {"0x43", "0x0af", "ThunderX2"},    {"0x46", "0x001", "A64FX"},
    {"0x48", "0xd01", "Kunpeng-920"},  {"0x4e", "0x004", "Carmel"},
    {"0xc0", "0xac3", "Ampere-1"},     {"0xc0", "0xac4", "Ampere-1a"},
};

OptionalText cpu_model(const std::vector<std::string>& cpuinfo) {
  const auto value = [&](std::string_view key) { return value_of(cpuinfo, key, ':'); };
  if (OptionalText name = value("model name")) return name;
  for (const ArmCore& core : kArmCores) {
    if (value("CPU implementer") == core.implementer && value("CPU part") == core.part)
      return std::string(core.name);
  }
  return value("cpu");  // POWER's.
}

// Only the first processor's lines: the kernel makes the file as it is read, which takes tens of
// milliseconds for a few hundred CPUs.
std::vector<std::string> first_cpuinfo(const Path& file) {
  const Descriptor cpuinfo(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text(4096, '\0');
  text.resize(std::max<ssize_t>(read(cpuinfo.get(), text.data(), text.size()), 0));
  return split(text, "\n");
}

// From sysfs, which a cpuset does not narrow. A core is a set of siblings: core ids repeat.
Cpu cpu_topology(const Path& folder) {
  struct Package {
    std::set<int> cpus;
    int cores = 0;
  };
  std::map<std::string, Package> packages;
  const std::set<int> online = parse_cpu_list(read_text(folder / "online").value_or(""));
  std::set<int> placed;
  int cores = 0;
  for (const int number : online) {
    if (placed.contains(number)) continue;
    const Path topology = folder / fmt::format("cpu{}/topology", number);
    const OptionalText id = read_text(topology / "physical_package_id");
    const auto siblings = parse_cpu_list(read_text(topology / "thread_siblings_list").value_or(""));
    if (!id || !siblings.contains(number)) return {.threads = static_cast<int>(online.size())};
    for (const int sibling : siblings) {
      if (online.contains(sibling) && placed.insert(sibling).second)
        packages[*id].cpus.insert(sibling);
    }
    ++packages[*id].cores;
    ++cores;
  }
  if (cores == 0) return {};

  std::map<int, CpuPackage> by_lowest_cpu;
  for (const auto& [id, package] : packages) {
    by_lowest_cpu[*package.cpus.begin()] = {format_cpu_list(package.cpus), package.cores};
  }
  const auto sockets = static_cast<int>(packages.size());
  const auto threads = static_cast<int>(online.size());
  Cpu cpu{.sockets = sockets,
          .cores_per_socket = cores / sockets,
          .threads_per_core = threads / cores,
          .threads = threads};
  for (const auto& entry : by_lowest_cpu) cpu.packages.push_back(entry.second);
  return cpu;
}

Dmi read_dmi(const Path& sysroot) {
  const Path folder = sysroot / "sys/class/dmi/id";
  Dmi dmi{.vendor = read_text(folder / "sys_vendor"),
          .product = read_text(folder / "product_name"),
          .serial = read_text(folder / "product_serial"),
          .board_vendor = read_text(folder / "board_vendor"),
          .board = read_text(folder / "board_name"),
          .bios_version = read_text(folder / "bios_version"),
          .bios_date = read_text(folder / "bios_date")};
  fill(dmi.product, read_text(sysroot / "proc/device-tree/model"));
  return dmi;
}

void merge_host(const Capture& capture, Draft& draft) {
  Node& node = draft.inventory.node;
  if (const auto* report = capture.report<HostReport>()) {
    node = report->node;
    draft.inventory.software.rocm = report->rocm;
  }
  if (node.hostname.empty()) node.hostname = capture.hostname;
  node.hostname = fmt::format("{:.255}", node.hostname);  // The schema's limit.
}

}  // namespace

void take_cpuinfo(const std::vector<std::string>& cpuinfo, Node& node) {
  node.cpu.model = cpu_model(cpuinfo);
  if (const OptionalText flags = value_of(cpuinfo, "flags", ':'))  // Only x86 has this line.
    node.virtual_machine = contains(split(*flags, " "), "hypervisor");
}

OptionalText os_name_in(const std::vector<std::string>& os_release) {
  OptionalText name = value_of(os_release, "PRETTY_NAME", '=');
  if (!name || name->size() < 2 || (name->front() != '"' && name->front() != '\'')) return name;
  return driver_text(name->substr(1, name->size() - 2));
}

void probe_host(Progress<HostReport>& progress, const ProbeContext& context) {
  const Path& sysroot = context.sysroot;
  Node& node = progress.report.node;
  const Path proc = sysroot / "proc";
  node.hostname = read_text(proc / "sys/kernel/hostname").value_or("");
  node.kernel = read_text(proc / "sys/kernel/osrelease");
  node.architecture = read_text(proc / "sys/kernel/arch");
  if (utsname system{}; sysroot == "/" && uname(&system) == 0) node.architecture = system.machine;
  node.boot_id = read_boot_id(sysroot);
  node.uptime_ms = read_uptime_ms(sysroot);
  node.memory_bytes = total_memory_in(read_lines(proc / "meminfo"));
  node.os = os_name_in(read_lines(sysroot / "etc/os-release"));
  if (!node.os) node.os = os_name_in(read_lines(sysroot / "usr/lib/os-release"));
  node.container = is_there(sysroot / ".dockerenv") || is_there(sysroot / "run/.containerenv") ||
                   is_there(sysroot / ".singularity.d") ||
                   is_there(sysroot / "run/systemd/container") ||
                   is_there(sysroot / "var/run/secrets/kubernetes.io");
  node.wsl = is_there(sysroot / "dev/dxg");
  node.dmi = read_dmi(sysroot);
  node.cpu = cpu_topology(sysroot / "sys/devices/system/cpu");
  take_cpuinfo(first_cpuinfo(proc / "cpuinfo"), node);
  if (const OptionalText small = read_text(sysroot / "sys/devices/cpu_atom/cpus"))
    node.cpu.efficiency_cores = static_cast<int>(parse_cpu_list(*small).size());
  const Path numa = sysroot / "sys/devices/system/node";
  for (const int id : numbered_entries(numa, "node")) {
    const Path folder = numa / fmt::format("node{}", id);
    node.numa_nodes.push_back(
        {id, read_text(folder / "cpulist"), total_memory_in(read_lines(folder / "meminfo"))});
  }
  progress.publish();
  announce("reading /opt/rocm");  // It may be on a network file system.
  progress.report.rocm = read_text(sysroot / "opt/rocm/.info/version");
}

Source host_source() {
  return {.name = kHostProbe, .ask = asked_by(probe_host), .merge = merge_host};
}

}  // namespace gpuinv
