#include "render/best.h"

#include "inventory/opencl_properties.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"
#include "render/show/sheet.h"

namespace gpuinv {

std::optional<double> peak_fp32_flops(const Unit& unit) {
  const Device& device = *unit.device;
  const auto cores = cores_of(device);
  if (!cores || !device.max_clock_mhz || unit.partition != nullptr) return std::nullopt;
  return 2e6 * *cores * *device.max_clock_mhz;
}

std::string render_best(const Inventory& inventory, const Unit& unit) {
  const Device& device = *unit.device;
  const OptionalText name = unit.partition != nullptr ? unit.partition->name : std::nullopt;
  Sheet sheet(20);
  sheet.title(name.value_or(device.name.value_or(device.id)));
  sheet.row("Id", unit.id());
  if (device.pci) sheet.row("PCI address", to_string(device.pci->address));
  sheet.row("Compute units", unit.compute_units());
  sheet.size("Memory", unit.memory_bytes());
  if (const auto flops = peak_fp32_flops(unit))
    sheet.row("Peak FP32", fmt::format("{:.1f} TFLOP/s", *flops / 1e12));
  if (device.opencl.empty() || unit.partition != nullptr) {
    sheet.row("Platform", vendor_of(device).platform);
    sheet.size("Largest allocation", std::optional<Bytes>());
    return sheet.text();
  }
  const OpenClView& view = device.opencl.front();
  const bool listed = view.platform < std::ssize(inventory.opencl_platforms);
  sheet.row("Platform", listed ? inventory.opencl_platforms[view.platform].name : std::nullopt);
  sheet.size("Largest allocation", property<std::uint64_t>(view.properties, "max_mem_alloc_size"));
  return sheet.text();
}

}  // namespace gpuinv
