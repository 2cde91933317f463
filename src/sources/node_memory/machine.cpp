#include "sources/node_memory/machine.h"

#include "base/cpu_list.h"
#include "base/ids.h"
#include "scan/sysfs.h"
#include "sources/host/kernel.h"

namespace gpuinv {
namespace {

OptionalText hash_of_file(const Path& file) {
  const OptionalText text = read_text(file);
  return text ? OptionalText(hash_text("gpuinv " + *text)) : std::nullopt;
}

}  // namespace

MachineIdentity read_machine(const Path& sysroot) {
  MachineIdentity machine{.hostname = read_text(sysroot / "proc/sys/kernel/hostname"),
                          .machine_id = hash_of_file(sysroot / "etc/machine-id"),
                          .firmware_uuid = hash_of_file(sysroot / "sys/class/dmi/id/product_uuid"),
                          .product = read_text(sysroot / "sys/class/dmi/id/product_name")};
  if (const OptionalText online = read_text(sysroot / "sys/devices/system/cpu/online")) {
    machine.cpus = static_cast<int>(parse_cpu_list(*online).size());
  }
  if (const auto total = total_memory_in(read_lines(sysroot / "proc/meminfo")))
    machine.memory_kib = *total / kKiB;
  return machine;
}

bool is_same_machine(const MachineIdentity& then, const MachineIdentity& now, bool shares_a_card) {
  const auto differs = [&](auto member) {
    return then.*member && now.*member && then.*member != now.*member;
  };
  if (differs(&MachineIdentity::machine_id) || differs(&MachineIdentity::firmware_uuid) ||
      differs(&MachineIdentity::product)) {
    return false;
  }
  if (!then.is_virtual) return shares_a_card || !differs(&MachineIdentity::hostname);
  const bool resized =
      differs(&MachineIdentity::memory_kib) &&
      (*then.memory_kib / 10 > *now.memory_kib / 9 || *now.memory_kib / 10 > *then.memory_kib / 9);
  return !resized && !differs(&MachineIdentity::cpus) && !differs(&MachineIdentity::hostname);
}

}  // namespace gpuinv
