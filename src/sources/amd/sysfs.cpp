#include "scan/sysfs.h"

#include "sources/pci/details.h"

namespace gpuinv {
namespace {

// Each hardware block with RAS has a file of "ue: N" and "ce: N".
void read_ras_counts(const Path& folder, Device& device) {
  for (const std::string& name : list_folder(folder)) {
    if (!name.ends_with("_err_count")) continue;
    if (name == "umc_err_count") device.ecc.enabled = true;  // The memory controller's.
    const auto lines = read_lines(folder / name);
    const auto add = [&](std::string_view key, std::optional<std::int64_t>& total) {
      const auto count = parse_count<std::uint32_t>(value_of(lines, key, ':'));
      if (count) total = total.value_or(0) + *count;
    };
    add("ue", device.readings.uncorrected_errors);
    add("ce", device.readings.corrected_errors);
  }
}

}  // namespace

void read_amdgpu_files(const Path& folder, Device& device) {
  device.name = read_text(folder / "product_name");
  device.serial = read_text(folder / "serial_number");
  device.part_number = read_text(folder / "product_number");
  device.vbios = read_text(folder / "vbios_version");
  if (device.vbios == "xxx-xxx-xxx") device.vbios.reset();
  device.memory_bytes = read_count<Bytes>(folder / "mem_info_vram_total");
  device.readings.memory_used_bytes = read_count<Bytes>(folder / "mem_info_vram_used");
  read_ras_counts(folder / "ras", device);

  Amd& amd = *device.amd;
  const auto id = parse_number<std::uint64_t>(read_text(folder / "unique_id").value_or(""), 16);
  if (id.value_or(0) != 0) amd.unique_id = fmt::format("{:016x}", *id);
  amd.compute_partition = read_text(folder / "current_compute_partition");
  amd.memory_partition = read_text(folder / "current_memory_partition");
}

}  // namespace gpuinv
