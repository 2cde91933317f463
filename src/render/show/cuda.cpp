#include <algorithm>
#include <set>

#include "base/text.h"
#include "inventory/cuda_attributes.h"
#include "render/show/sections.h"

namespace gpuinv {
namespace {

// Shows attributes in a readable form, and remembers which, so that the rest can follow raw.
class CudaSheet {
 public:
  CudaSheet(const Cuda& cuda, Sheet& sheet) : cuda_(cuda), sheet_(sheet) {}

  void number(std::string_view label, const std::string& name) { sheet_.row(label, take(name)); }
  void size(std::string_view label, const std::string& name) { sheet_.size(label, take(name)); }

  void flag(std::string_view label, const std::string& name) {
    const auto value = take(name);
    sheet_.row(label, value ? std::optional(*value != 0) : std::nullopt);
  }

  void clock(std::string_view label, const std::string& name) {
    const auto khz = take(name);
    sheet_.row(label, khz > 0 ? std::optional(*khz / 1000) : std::nullopt, " MHz");
  }

  void extent(std::string_view label, const std::string& prefix,
              std::initializer_list<const char*> axes) {
    std::vector<std::string> lengths;
    for (const std::string axis : axes) {
      const auto length = take(prefix + axis);
      lengths.push_back(if_known(length, "{}", "?") + (axis == "layers" ? " layers" : ""));
    }
    sheet_.row(label, join(lengths, " x "));
  }

  void rest() {
    for (const CudaAttribute& row : cuda_attributes()) {
      if (!shown_.contains(row.name)) sheet_.optional_row(row.label, attribute(cuda_, row.name));
    }
  }

 private:
  std::optional<int> take(const std::string& name) {
    shown_.insert(name);
    return attribute(cuda_, name);
  }

  const Cuda& cuda_;
  Sheet& sheet_;
  std::set<std::string, std::less<>> shown_{"compute_capability_major", "compute_capability_minor",
                                            "multiprocessor_count"};
};

OptionalText cores_in_words(const Cuda& cuda) {
  if (!cuda.multiprocessors) return std::nullopt;
  if (!cuda.cores || !cuda.cores_per_multiprocessor) {
    return fmt::format("{} SMs, with an unknown number of cores", *cuda.multiprocessors);
  }
  return fmt::format("{} SMs x {} cores = {} cores", *cuda.multiprocessors,
                     *cuda.cores_per_multiprocessor, *cuda.cores);
}

}  // namespace

void show_cuda(const Inventory& inventory, const Device& device, Sheet& sheet) {
  const Cuda& cuda = *device.cuda;
  CudaSheet attributes(cuda, sheet);
  sheet.section("CUDA");
  sheet.row("CUDA devices",
            std::to_string(std::ranges::count_if(
                inventory.devices, [](auto& other) { return other.cuda.has_value(); })));
  sheet.row("CUDA ordinal", if_known(cuda.ordinal, "{}", "none; reached by its UUID"));
  sheet.row("Driver version", inventory.software.cuda_driver);
  sheet.row("Runtime version", inventory.software.cuda_runtime.value_or("none installed"));
  sheet.row("UUID", device.uuid);
  sheet.row("Compute capability", cuda.compute_capability);
  sheet.size("Global memory", cuda.global_memory_bytes);
  sheet.row("Cores", cores_in_words(cuda));
  attributes.clock("Clock", "clock_rate");
  attributes.clock("Memory clock", "memory_clock_rate");
  attributes.number("Memory bus width (bits)", "global_memory_bus_width");
  attributes.size("L2 cache", "l2_cache_size");

  sheet.section("CUDA limits");
  attributes.extent("Largest 1D texture", "maximum_texture1d_", {"width"});
  attributes.extent("Largest 2D texture", "maximum_texture2d_", {"width", "height"});
  attributes.extent("Largest 3D texture", "maximum_texture3d_", {"width", "height", "depth"});
  attributes.extent("Largest layered 1D texture", "maximum_texture1d_layered_",
                    {"width", "layers"});
  attributes.extent("Largest layered 2D texture", "maximum_texture2d_layered_",
                    {"width", "height", "layers"});
  attributes.size("Constant memory", "total_constant_memory");
  attributes.size("Shared memory per block", "max_shared_memory_per_block");
  attributes.size("Shared memory per block, on request", "max_shared_memory_per_block_optin");
  attributes.size("Shared memory per SM", "max_shared_memory_per_multiprocessor");
  attributes.number("Registers per block", "max_registers_per_block");
  attributes.number("Warp size", "warp_size");
  attributes.number("Threads per SM", "max_threads_per_multiprocessor");
  attributes.number("Threads per block", "max_threads_per_block");
  attributes.extent("Largest block", "max_block_dim_", {"x", "y", "z"});
  attributes.extent("Largest grid", "max_grid_dim_", {"x", "y", "z"});
  attributes.size("Largest pitch", "max_pitch");
  attributes.size("Texture alignment", "texture_alignment");
  attributes.size("Surface alignment", "surface_alignment");

  sheet.section("CUDA features");
  attributes.number("Copy engines", "async_engine_count");
  attributes.flag("Kernel time limit", "kernel_exec_timeout");
  attributes.flag("Integrated", "integrated");
  attributes.flag("Host memory mapping", "can_map_host_memory");
  attributes.flag("ECC", "ecc_enabled");
  attributes.flag("Unified addressing", "unified_addressing");
  attributes.flag("Managed memory", "managed_memory");
  attributes.flag("Cooperative launch", "cooperative_launch");

  sheet.section("Other CUDA attributes (1 is yes, 0 is no)");
  attributes.rest();
}

}  // namespace gpuinv
