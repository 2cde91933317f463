#include "render/best.h"

#include "inventory/opencl_properties.h"
#include "inventory/queries.h"
#include "render/show/sheet.h"

namespace gpuinv {

std::vector<Candidate> candidates_in(const Device& device) {
  if (!is_partitioned(device)) return {{&device, nullptr}};
  std::vector<Candidate> candidates;
  for (const Partition& partition : device.partitions) {
    if (partition.kind != "sriov") candidates.push_back({&device, &partition});
  }
  return candidates;
}

std::optional<double> peak_fp32_flops(const Candidate& candidate) {
  const Device& device = *candidate.device;
  if (!device.cuda || !device.cuda->cores || !device.max_clock_mhz) return std::nullopt;
  return 2e6 * *device.cuda->cores * *device.max_clock_mhz;
}

std::string render_best(const Inventory& inventory, const Candidate& candidate) {
  const Device& device = *candidate.device;
  const OptionalText name =
      candidate.partition != nullptr ? candidate.partition->name : std::nullopt;
  Sheet sheet(20);
  sheet.title(name.value_or(device.name.value_or(device.id)));
  sheet.row("Id", candidate.id());
  if (device.pci) sheet.row("PCI address", to_string(device.pci->address));
  sheet.row("Compute units", candidate.compute_units());
  sheet.size("Memory", candidate.memory_bytes());
  if (const auto flops = peak_fp32_flops(candidate))
    sheet.row("Peak FP32", fmt::format("{:.1f} TFLOP/s", *flops / 1e12));
  if (device.opencl.empty() || candidate.partition != nullptr) {
    sheet.row("Platform", device.vendor == "nvidia" ? "CUDA" : device.amd ? "ROCm" : "unknown");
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
