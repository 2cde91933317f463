#include "base/cpu_list.h"
#include "base/find.h"
#include "base/text.h"
#include "health/offer.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"
#include "slurm/subject.h"

namespace gpuinv::slurm {
namespace {

const Key* either_key(const Entry& entry, std::string_view name, std::string_view older) {
  if (entry.line == nullptr || entry.gpu == nullptr) return nullptr;
  const Key* key = find_key(*entry.line, name);
  return key != nullptr ? key : find_key(*entry.line, older);
}

bool shares_its_line(const Entry& entry, const Entries& list) {
  return std::ranges::count(list, entry.line, &Entry::line) > 1;
}

// Beside AutoDetect, slurmd drops a GPU whose Cores or Links are not those that it finds.
void report_mismatch(Subject& node, ProblemKind kind, bool is_detected, const Key& key,
                     const std::string& cause, std::string_view effect, std::string fix) {
  if (is_detected) {
    kind.severity = Severity::critical;
    effect = "AutoDetect drops the GPU, and the node is drained";
  }
  node.report(kind, key.place, fmt::format("{} {}, so {}", key.text(), cause, effect),
              std::move(fix));
}

// Whether Slurm's sockets are the processor's own.
bool has_plain_sockets(const Subject& node) {
  const Cpu& cpu = node.inventory.node.cpu;
  return !node.site.conf.has_option("SlurmdParameters", "_as_socket") &&
         (node.record == nullptr || (node.record->sockets == cpu.sockets &&
                                     node.record->cores_per_socket == cpu.cores_per_socket));
}

void check_cores(Subject& node, const GresConf& gres, const Entries& list, const Entry& entry) {
  const Key* key = either_key(entry, "Cores", "CPUs");
  const Cpu& cpu = node.inventory.node.cpu;
  if (key == nullptr || !is_regular(cpu)) return;
  const Device& device = *entry.gpu->device;
  const OptionalText right = slurm_cores(cpu, device);
  const std::set<int> near = parse_cpu_list(right.value_or(""));
  const std::set<int> given = parse_cpu_list(join(split(key->value, "[]"), ""));
  const std::int64_t all = std::int64_t{*cpu.sockets} * *cpu.cores_per_socket;
  const bool is_detected = gres.detects(*entry.gpu);

  std::string fix = right ? "write Cores=" + *right : "drop it";
  if (right && shares_its_line(entry, list)) {
    std::vector<std::string> files;
    for (const Entry& other : list) {
      if (other.line == entry.line && other.gpu != nullptr &&
          slurm_cores(cpu, *other.gpu->device) == right) {
        files.push_back(other.file);
      }
    }
    fix += " for File=" + one_line(file_list(files));
  }
  const auto report = [&](const std::string& cause, std::string_view effect) {
    report_mismatch(node, kWrongCores, is_detected, *key, cause, effect, fix);
  };
  constexpr std::string_view kLost =
      "jobs lose the CPUs near their GPU, and from 24.11 on the node is drained";
  if (given.empty()) return report("is no list of cores", kLost);
  const bool is_near = near.empty() || std::ranges::includes(near, given);
  const bool is_of_the_os =
      device.pci && given == parse_cpu_list(device.pci->local_cpus.value_or(""));
  if (*given.rbegin() >= all || (is_of_the_os && !is_near)) {
    return report(fmt::format("is in the operating system's numbering, where Slurm counts cores "
                              "0-{} socket by socket",
                              all - 1),
                  kLost);
  }
  if (!is_near && (std::ssize(given) != all || is_detected)) {
    return report("is not the GPU's own socket", "jobs get CPUs that are far from their GPU");
  }
  if (given.size() < near.size() && std::ssize(given) % *cpu.cores_per_socket != 0 &&
      has_plain_sockets(node) && !is_detected) {
    report("is a part of a socket", "from Slurm 24.11 on the node is drained");
  }
}

void check_links(Subject& node, const GresConf& gres, const Entries& list, const Entry& entry) {
  const Key* key = either_key(entry, "Links", "Link");
  if (key == nullptr) return;
  const bool is_detected = gres.detects(*entry.gpu);
  std::vector<SlurmGpu> gpus;
  if (is_detected) {
    std::ranges::copy_if(node.gpus, std::back_inserter(gpus),
                         [&](const SlurmGpu& gpu) { return gres.detects(gpu); });
  } else {
    for (const Entry& other : list) {
      if (other.gpu == nullptr) return;
      gpus.push_back(*other.gpu);
    }
  }
  const std::string right = slurm_links(*entry.gpu, gpus);
  const auto given = split(key->value, ",");
  auto unlinked = split(right, ",");
  for (std::string& count : unlinked) count = count == "-1" ? count : "0";
  // Only the nvml plugin counts links, and sites copy the zeros of the others.
  const bool may_be_unlinked = !entry.gpu->device->nvidia || gres.autodetect == "nvidia";
  if (given == split(right, ",") || (may_be_unlinked && given == unlinked)) return;
  const bool is_unseen = are_links_unseen(node.inventory, *entry.gpu->device);
  if (is_unseen && given.size() == gpus.size()) return;

  ProblemKind kind = kWrongLinks;
  std::string fix = is_unseen ? "give it a column for each GPU" : "write Links=" + right;
  if (shares_its_line(entry, list)) fix = "give each GPU a line of its own";
  // The controller looks at Links only beside a Type or Cores.
  const bool is_read = either_key(entry, "Cores", "CPUs") != nullptr ||
                       (node.record != nullptr && !entry.type.empty() &&
                        find_by(node.record->gres, &Gres::type, entry.type) != nullptr);
  if (is_read && given.size() > gpus.size() && std::ranges::count(given, "-1") == 1) {
    kind.severity = Severity::critical;
    return report_mismatch(
        node, kind, is_detected, *key,
        fmt::format("has more columns than the {} in use", count_of(gpus.size(), "GPU")),
        "the node is drained", fix);
  }
  report_mismatch(node, kind, is_detected, *key, "is not how the GPU is linked",
                  "jobs with several GPUs may get the slower pairs", fix);
}

void check_flags(Subject& node, const Entry& entry) {
  const Key* key = either_key(entry, "Flags", "Flags");
  if (key == nullptr || !vendor_of(*entry.gpu->device).manager) return;
  const std::string flags = to_lower(key->value);
  const auto has = [&](std::string_view part) { return flags.find(part) != std::string::npos; };
  const std::string_view own = vendor_of(*entry.gpu->device).slurm_flag;
  if (!has("env") || has("no_gpu_env") || has("env_uuid") || has(own)) return;
  node.report(
      kWrongFlags, key->place,
      key->text() + " lacks the GPU's own variable, so jobs are not told which GPU is theirs",
      fmt::format("write Flags={}", own));
}

// A job is told positions in slurmd's list, and its runtime counts them off in its own.
void check_order(Subject& node, const GresConf& gres, Entries list) {
  const bool has_one_numbering = std::ranges::all_of(list, [&](const Entry& entry) {
    return entry.gpu != nullptr && !has_mig_enabled(*entry.gpu->device) &&
           entry.gpu->device->vendor == list.front().gpu->device->vendor;
  });
  if (list.empty() || !has_one_numbering) return;
  const bool by_minor = gres.autodetect == "nvidia" && gres.detects(*list.front().gpu);
  if (by_minor) {
    std::ranges::sort(list, {},
                      [](auto& entry) { return std::pair(entry.file.size(), entry.file); });
  } else if (gres.detects(*list.front().gpu)) {
    return;
  }
  std::vector<const SlurmGpu*> counted;
  std::vector<std::string> files;
  std::vector<std::string> types;  // Of each run of equal ones.
  for (const SlurmGpu& gpu : node.gpus) {
    const Entry* entry = find_by(list, &Entry::gpu, &gpu);
    if (gpu.device->vendor != list.front().gpu->device->vendor) continue;
    if (entry != nullptr || is_offered(node.inventory, *gpu.device)) counted.push_back(&gpu);
    if (entry == nullptr) continue;
    files.push_back(entry->file);
    if (types.empty() || types.back() != entry->type) types.push_back(entry->type);
  }
  const auto [given, got] = std::ranges::mismatch(list, counted, {}, &Entry::gpu);
  if (given == list.end() || got == counted.end()) return;

  const bool types_alternate = std::set(types.begin(), types.end()).size() < types.size();
  std::string fix = "list the files in the order " + file_list(files);
  if (types.size() > 1) fix += ", and the Types of Gres= in the order " + join(types, ",");
  if (types_alternate) fix = "drop the Types, which alternate on the bus";
  if (list.size() < counted.size()) fix = "give Slurm all the GPUs";
  if (by_minor) fix = "write AutoDetect=nvml";
  node.report(kWrongOrder, by_minor ? gres.autodetect_place : given->line->front().place,
              one_line(fmt::format(
                  "a job that is given {} ({}) is told number {}, so it runs on {}", given->file,
                  place_of(*given->gpu->device), given - list.begin(), place_of(*(*got)->device))),
              one_line(fix) + ", or set ConstrainDevices=yes");
}

}  // namespace

void check_placement(Subject& node, const GresConf& gres, const Entries& list) {
  const bool is_constrained = node.site.constrains_devices || node.settings.constrained_devices;
  for (const Entry& entry : list) {
    check_cores(node, gres, list, entry);
    check_links(node, gres, list, entry);
    if (!is_constrained) check_flags(node, entry);
  }
  if (!is_constrained) check_order(node, gres, list);
}

}  // namespace gpuinv::slurm
