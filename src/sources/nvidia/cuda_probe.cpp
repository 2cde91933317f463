#include "base/ids.h"
#include "inventory/cuda_attributes.h"
#include "scan/asker.h"
#include "scan/library.h"
#include "scan/vendor_values.h"
#include "sources/nvidia/cuda_abi.h"
#include "sources/nvidia/source.h"

namespace gpuinv {
namespace {

OptionalText cuda_version_from(const Library& library, Symbol<int(int*)> symbol) {
  int version = 0;
  return library.call(symbol, &version) == 0 ? format_cuda_version(version) : std::nullopt;
}

OptionalText installed_runtime_version() {
  for (const char* name : {"libcudart.so", "libcudart.so.13", "libcudart.so.12",
                           "libcudart.so.11.0", "/usr/local/cuda/lib64/libcudart.so"}) {
    if (const auto runtime = Library::if_installed(name)) {
      return cuda_version_from(*runtime, cuda::kRuntimeGetVersion);
    }
  }
  return std::nullopt;
}

OptionalText cuda_uuid(const Library& library, Symbol<int(cuda::Uuid*, int)> symbol, int handle) {
  cuda::Uuid uuid{};
  if (library.call(symbol, &uuid, handle) != 0) return std::nullopt;
  return format_uuid(uuid.bytes);
}

OptionalText cuda_text(const Library& library, Symbol<int(char*, int, int)> symbol, int handle) {
  std::array<char, 256> text{};
  if (library.call(symbol, text.data(), text.size() - 1, handle) != 0) return std::nullopt;
  return readable_text(text.data());
}

CudaGpu query_cuda_device(const Library& library, int ordinal, int handle) {
  CudaGpu gpu{.cuda = {.ordinal = ordinal, .name = cuda_text(library, cuda::kGetName, handle)}};
  gpu.address = parse_pci_address(cuda_text(library, cuda::kGetPciBusId, handle).value_or(""));
  const OptionalText uuid = cuda_uuid(library, cuda::kGetUuid, handle);
  const OptionalText instance = cuda_uuid(library, cuda::kGetInstanceUuid, handle);
  if (uuid) gpu.uuid = "GPU-" + *uuid;
  if (uuid && instance && instance != uuid) gpu.instance_uuid = "MIG-" + *instance;
  if (std::size_t size = 0; library.call(cuda::kTotalMem, &size, handle) == 0) {
    gpu.cuda.global_memory_bytes = positive<Bytes>(size);
  }
  auto* const get_attribute = library.find(cuda::kGetAttribute);
  announce(cuda::kGetAttribute.name);
  for (const CudaAttribute& row : cuda_attributes()) {
    int value = 0;
    const bool known = get_attribute != nullptr && get_attribute(&value, row.id, handle) == 0;
    gpu.cuda.attributes.emplace(row.name, known ? std::optional(value) : std::nullopt);
  }
  return gpu;
}

}  // namespace

void probe_cuda(Progress<CudaReport>& progress, const ProbeContext&) {
  CudaReport& report = progress.report;
  report.runtime_version = installed_runtime_version();
  const Library library(in_driver_root("libcuda.so.1"));
  progress.probe.library = library.path();
  report.driver_version = cuda_version_from(library, cuda::kDriverGetVersion);
  progress.publish();

  require_cuda(library, cuda::kInit.name, library.call(cuda::kInit, 0));
  int count = 0;
  require_cuda(library, cuda::kGetCount.name, library.call(cuda::kGetCount, &count));
  for (int ordinal = 0; ordinal < std::min(count, kMostDevices); ++ordinal) {
    int handle = 0;
    if (library.call(cuda::kGet, &handle, ordinal) != 0) continue;
    progress.append("/gpus", report.gpus, query_cuda_device(library, ordinal, handle));
  }
}

}  // namespace gpuinv
