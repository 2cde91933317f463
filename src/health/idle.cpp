#include "health/idle.h"

#include "base/error.h"
#include "base/find.h"
#include "base/text.h"
#include "health/common_rules.h"
#include "health/offer.h"
#include "inventory/device_choice.h"
#include "inventory/vendors.h"

namespace gpuinv {
namespace {

constexpr FindingKind kNotIdle{"not_idle", Severity::critical, Effect::none,
                               "See `gpuinv status`, and end the processes. If memory stays in "
                               "use, reset the GPU. Run `gpuinv pause` before a reset.",
                               Basis::inferred};

// Display servers and the vendor's daemons outlive jobs. The kernel cuts names at 15 characters.
bool is_a_server(const GpuProcess& process, const Device& device) {
  constexpr std::string_view kDisplays[] = {"X", "Xorg", "Xwayland", "gnome-shell", "kwin_wayland"};
  return !process.job &&
         (contains(kDisplays, process.name) || contains(vendor_of(device).daemons, process.name));
}

// Used memory says nothing on a vGPU, which counts its reserve as used, or where the GPU's memory
// is a NUMA node, in which the host caches files.
std::optional<Bytes> memory_in_use(const Inventory& inventory, const Device& device) {
  const bool host_may_use_it = device.integrated == true ||
                               device.memory_shared_with_host == true ||
                               gpu_memory_in_numa_nodes(inventory) > 0;
  if (host_may_use_it || device.virtualization.value_or("").starts_with("vgpu"))
    return std::nullopt;
  return device.readings.memory_used_bytes;
}

bool holds_memory(const Inventory& inventory, const Device& device) {
  return memory_in_use(inventory, device) >
         std::max(512 * kMiB, device.memory_bytes.value_or(0) / 100);
}

bool is_next_door(const Unit& unit, const OptionalText& partition) {
  return unit.partition != nullptr && partition && partition != unit.partition->id;
}

// The compute instances of one GPU instance share all its memory.
bool has_other_memory(const Unit& unit, const OptionalText& partition) {
  const Partition* other = find_by(unit.device->partitions, &Partition::id, partition);
  return is_next_door(unit, partition) &&
         (other == nullptr || !shares_memory(*unit.partition, *other));
}

// Names and users are left out: this becomes a drain reason, which every user can read.
OptionalText leftovers_on(const Inventory& inventory, const Unit& unit, const OptionalText& job) {
  const Device& device = *unit.device;
  // Without a manager's list, a site's own monitor that has the GPU open would look like a
  // leftover.
  if (!device.uses || !vendor_of(device).manager) return std::nullopt;
  std::vector<std::string> left;
  for (const auto& [process, memory, partition] : *device.uses) {
    if (is_next_door(unit, partition) || is_a_server(process, device) ||
        (job && process.job && process.job != job))
      continue;
    left.push_back(fmt::format("{}{}", process.pid, process.job ? " of " + *job_of(process) : ""));
  }
  if (!left.empty())
    return fmt::format("{} still on it: {}", left.size() > 1 ? "processes are" : "a process is",
                       join(left, ", "));
  if (!device.uses->empty() || !holds_memory(inventory, device)) return std::nullopt;
  return format_size(*device.readings.memory_used_bytes) +
         " of its memory is in use, by no process";
}

Unit unit_named(const Inventory& inventory, const std::string& word) {
  const Device& device = inventory.devices[select_device(inventory.devices, word)];
  for (const Partition& part : device.partitions) {
    if (part.id == word ||
        (contains(part.device_files, word) && !contains(device.device_files, word)))
      return {&device, &part};
  }
  return {&device};
}

}  // namespace

const HealthRule kIdleRule{nullptr, {&kNotIdle}};

bool shares_memory(const Partition& one, const Partition& other) {
  return one.mig && other.mig && one.mig->gpu_instance &&
         one.mig->gpu_instance == other.mig->gpu_instance;
}

OptionalText why_in_use(const Inventory& inventory, const Unit& unit) {
  const Device& device = *unit.device;
  const bool takes_work = device.type != DeviceType::cpu && device.presence == Presence::answering;
  if (takes_work && !device.uses && !memory_in_use(inventory, device))
    return "it may be in use: its driver does not tell, and gpuinv cannot see who has it open";
  const std::vector<GpuUse> uses = device.uses.value_or(std::vector<GpuUse>());
  for (const GpuUse& use : uses) {
    if (!has_other_memory(unit, use.partition))
      return fmt::format("process {} is on it", use.process.pid);
  }
  if (!uses.empty() || !holds_memory(inventory, device)) return std::nullopt;
  return format_size(device.readings.memory_used_bytes.value_or(0)) + " of its memory is in use";
}

void hold_to_idleness(Inventory& inventory, const IdleDemand& demand) {
  std::vector<Unit> units;
  for (const std::string& word : demand.devices) {
    try {
      units.push_back(unit_named(inventory, word));
    } catch (const Error&) {
      if (find_by(inventory.findings, &Finding::severity, Severity::critical) == nullptr) throw;
    }
  }
  for (const Device& device : inventory.devices) {
    if (demand.devices.empty() && !why_passed_over(inventory, device)) units.push_back({&device});
  }
  Findings findings{inventory.findings};
  for (const Unit& unit : units) {
    if (const OptionalText left = leftovers_on(inventory, unit, demand.job))
      findings.add(kNotIdle, unit.device, *left);
  }
}

}  // namespace gpuinv
