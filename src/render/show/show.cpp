#include "render/show/show.h"

#include <set>

#include "render/show/sections.h"

namespace gpuinv {

std::string render_show(const Inventory& inventory, std::optional<std::size_t> position) {
  Sheet sheet;
  if (!position) show_node(inventory, sheet);
  std::set<int> platforms_shown;
  const auto show_view = [&](const OpenClView& view) {
    platforms_shown.insert(view.platform);
    show_opencl_view(inventory, view, sheet);
  };
  for (std::size_t at = 0; at < inventory.devices.size(); ++at) {
    if (position.value_or(at) != at) continue;
    const Device& device = inventory.devices[at];
    sheet.title(fmt::format("Device {}: {}", at, device.name.value_or(device.id)));
    show_device(inventory, device, sheet);
    if (device.cuda) show_cuda(inventory, device, sheet);
    for (const OpenClView& view : device.opencl) show_view(view);
  }
  if (position) return sheet.text();

  for (const Adapter& adapter : inventory.adapters) show_adapter(inventory, adapter, sheet);
  for (const OpenClView& view : inventory.unmatched_opencl_views) {
    sheet.title("An OpenCL device that is one of those above");
    show_view(view);
  }
  for (int index = 0; index < std::ssize(inventory.opencl_platforms); ++index) {
    if (platforms_shown.contains(index)) continue;
    sheet.title("An OpenCL platform with no device to show");
    show_opencl_platform(inventory.opencl_platforms[index], sheet);
  }
  return sheet.text();
}

std::string render_adapter(const Inventory& inventory, const Adapter& adapter) {
  Sheet sheet;
  show_adapter(inventory, adapter, sheet);
  return sheet.text();
}

}  // namespace gpuinv
