#include "inventory/nvml_properties.h"
#include "render/show/sections.h"

namespace gpuinv {
namespace {

void show_nvidia(const Nvidia& nvidia, Sheet& sheet) {
  sheet.section("NVIDIA driver");
  sheet.row("NVML index", nvidia.index);
  sheet.row("Minor number", nvidia.minor_number);
  sheet.optional_row("Module id", nvidia.module_id);
  sheet.optional_row("Compute capability", nvidia.compute_capability);
  sheet.optional_row("Compute mode", nvidia.compute_mode);
  sheet.optional_row("Persistence mode", nvidia.persistence_mode);
  show_mode("MIG", nvidia.mig, sheet);
  sheet.optional_row("NVLinks up", nvidia.nvlinks_up);
  sheet.optional_row("NVLinks down", nvidia.nvlinks_down);
  sheet.optional_row("Fabric state", nvidia.fabric_state);
  sheet.optional_row("Fabric clique", nvidia.fabric_clique);
  for (const NvmlProperty& row : nvml_properties()) {
    const auto found = nvidia.properties.find(row.name);
    if (found == nvidia.properties.end()) continue;
    if (const auto* text = std::get_if<std::string>(&found->second)) sheet.row(row.label, *text);
    if (const auto* number = std::get_if<std::uint64_t>(&found->second))
      sheet.row(row.label, std::to_string(*number));
  }
}

void show_amd(const Amd& amd, Sheet& sheet) {
  sheet.section("AMD driver");
  sheet.row("gfx target", amd.gfx_target);
  sheet.row("KFD node", amd.kfd_node);
  sheet.optional_row("Unique id", amd.unique_id);
  sheet.optional_row("XGMI hive", amd.hive_id);
  sheet.optional_row("Wavefront size", amd.wavefront_size);
  sheet.optional_row("Compute partition mode", amd.compute_partition);
  sheet.optional_row("Memory partition mode", amd.memory_partition);
}

}  // namespace

void show_drivers(const Device& device, Sheet& sheet) {
  if (device.nvidia) show_nvidia(*device.nvidia, sheet);
  if (device.amd) show_amd(*device.amd, sheet);
}

}  // namespace gpuinv
