// Prints what the CUDA runtime says of each device, as "ORDINAL KEY VALUE" lines.

#include <cuda_runtime_api.h>

#include <cstdio>

int main() {
  int count = 0;
  int driver = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || cudaDriverGetVersion(&driver) != cudaSuccess)
    return 1;
  for (int device = 0; device < count; ++device) {
    cudaDeviceProp properties{};
    if (cudaGetDeviceProperties(&properties, device) != cudaSuccess) return 1;
    printf("%d driver %d\n%d name %s\n%d uuid ", device, driver, device, properties.name, device);
    for (const char byte : properties.uuid.bytes) printf("%02x", byte & 0xff);
    printf("\n");
    const auto print = [&](const char* key, long long value) {
      printf("%d %s %lld\n", device, key, value);
    };
    print("memory", static_cast<long long>(properties.totalGlobalMem));
    print("compute_capability_major", properties.major);
    print("compute_capability_minor", properties.minor);
    print("multiprocessor_count", properties.multiProcessorCount);
    print("pci_domain_id", properties.pciDomainID);
    print("pci_bus_id", properties.pciBusID);
    print("pci_device_id", properties.pciDeviceID);
    print("warp_size", properties.warpSize);
    print("l2_cache_size", properties.l2CacheSize);
    print("async_engine_count", properties.asyncEngineCount);
    print("max_registers_per_block", properties.regsPerBlock);
    print("max_threads_per_block", properties.maxThreadsPerBlock);
    print("max_grid_dim_x", properties.maxGridSize[0]);
    print("maximum_texture3d_depth", properties.maxTexture3D[2]);
    print("total_constant_memory", static_cast<long long>(properties.totalConstMem));
    print("max_shared_memory_per_block", static_cast<long long>(properties.sharedMemPerBlock));
    print("ecc_enabled", properties.ECCEnabled);
    // The runtime numbers its attributes as the driver does.
    for (int id = 1; id < cudaDevAttrMax; ++id) {
      int value = 0;
      if (cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(id), device) == cudaSuccess) {
        printf("%d %d %d\n", device, id, value);
      }
    }
  }
}
