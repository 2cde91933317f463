#pragma once

// The names of OpenCL's bits and enums: the constant's own, without its prefix, in lower case.

#include <CL/cl_ext.h>

#include "inventory/opencl_properties.h"

namespace gpuinv::opencl_names {

inline constexpr OpenClName kTypes[] = {{CL_DEVICE_TYPE_DEFAULT, "default"},
                                        {CL_DEVICE_TYPE_CPU, "cpu"},
                                        {CL_DEVICE_TYPE_GPU, "gpu"},
                                        {CL_DEVICE_TYPE_ACCELERATOR, "accelerator"},
                                        {CL_DEVICE_TYPE_CUSTOM, "custom"}};
inline constexpr OpenClName kFloat[] = {
    {CL_FP_DENORM, "denorm"},
    {CL_FP_INF_NAN, "inf_nan"},
    {CL_FP_ROUND_TO_NEAREST, "round_to_nearest"},
    {CL_FP_ROUND_TO_ZERO, "round_to_zero"},
    {CL_FP_ROUND_TO_INF, "round_to_inf"},
    {CL_FP_FMA, "fma"},
    {CL_FP_SOFT_FLOAT, "soft_float"},
    {CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, "correctly_rounded_divide_sqrt"}};
inline constexpr OpenClName kCache[] = {{CL_NONE, "none"},
                                        {CL_READ_ONLY_CACHE, "read_only_cache"},
                                        {CL_READ_WRITE_CACHE, "read_write_cache"}};
inline constexpr OpenClName kLocalMemory[] = {
    {CL_NONE, "none"}, {CL_LOCAL, "local"}, {CL_GLOBAL, "global"}};
inline constexpr OpenClName kExecution[] = {{CL_EXEC_KERNEL, "kernel"},
                                            {CL_EXEC_NATIVE_KERNEL, "native_kernel"}};
inline constexpr OpenClName kQueue[] = {
    {CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, "out_of_order_exec_mode_enable"},
    {CL_QUEUE_PROFILING_ENABLE, "profiling_enable"}};
inline constexpr OpenClName kDeviceEnqueue[] = {
    {CL_DEVICE_QUEUE_SUPPORTED, "supported"},
    {CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT, "replaceable_default"}};
inline constexpr OpenClName kSvm[] = {{CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, "coarse_grain_buffer"},
                                      {CL_DEVICE_SVM_FINE_GRAIN_BUFFER, "fine_grain_buffer"},
                                      {CL_DEVICE_SVM_FINE_GRAIN_SYSTEM, "fine_grain_system"},
                                      {CL_DEVICE_SVM_ATOMICS, "atomics"}};
inline constexpr OpenClName kAtomics[] = {
    {CL_DEVICE_ATOMIC_ORDER_RELAXED, "order_relaxed"},
    {CL_DEVICE_ATOMIC_ORDER_ACQ_REL, "order_acq_rel"},
    {CL_DEVICE_ATOMIC_ORDER_SEQ_CST, "order_seq_cst"},
    {CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM, "scope_work_item"},
    {CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP, "scope_work_group"},
    {CL_DEVICE_ATOMIC_SCOPE_DEVICE, "scope_device"},
    {CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES, "scope_all_devices"}};
inline constexpr OpenClName kPartition[] = {
    {CL_DEVICE_PARTITION_EQUALLY, "equally"},
    {CL_DEVICE_PARTITION_BY_COUNTS, "by_counts"},
    {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, "by_affinity_domain"},
    {CL_DEVICE_PARTITION_BY_NAMES_INTEL, "by_names_intel"}};
inline constexpr OpenClName kAffinity[] = {
    {CL_DEVICE_AFFINITY_DOMAIN_NUMA, "numa"},
    {CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE, "l4_cache"},
    {CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE, "l3_cache"},
    {CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE, "l2_cache"},
    {CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE, "l1_cache"},
    {CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE, "next_partitionable"}};

// The rest belong to extensions that were provisional, so headers differ in which names they have.
inline constexpr OpenClName kTerminate[] = {{1, "context"}};
inline constexpr OpenClName kDotProduct[] = {{1, "input_4x8bit_packed"}, {2, "input_4x8bit"}};
inline constexpr OpenClName kFloatAtomics[] = {
    {1, "global_load_store"},      {2, "global_add"},      {4, "global_min_max"},
    {1 << 16, "local_load_store"}, {1 << 17, "local_add"}, {1 << 18, "local_min_max"}};
inline constexpr OpenClName kCommandBuffer[] = {
    {1, "kernel_printf"}, {2, "device_side_enqueue"}, {4, "simultaneous_use"}, {8, "out_of_order"}};
inline constexpr OpenClName kMutableDispatch[] = {{1, "global_offset"},
                                                  {2, "global_size"},
                                                  {4, "local_size"},
                                                  {8, "arguments"},
                                                  {16, "exec_info"}};
inline constexpr OpenClName kMemoryHandles[] = {
    {0x2060, "opaque_fd"},         {0x2061, "opaque_win32"},
    {0x2062, "opaque_win32_kmt"},  {0x2063, "d3d11_texture"},
    {0x2064, "d3d11_texture_kmt"}, {0x2065, "d3d12_heap"},
    {0x2066, "d3d12_resource"},    {0x2067, "dma_buf"}};
inline constexpr OpenClName kSemaphores[] = {{1, "binary"}};
inline constexpr OpenClName kSemaphoreHandles[] = {{0x2055, "opaque_fd"},
                                                   {0x2056, "opaque_win32"},
                                                   {0x2057, "opaque_win32_kmt"},
                                                   {0x2058, "sync_fd"},
                                                   {0x2059, "d3d12_fence"}};
inline constexpr OpenClName kIntelFeatures[] = {{1, "dp4a"}, {2, "dpas"}};
inline constexpr OpenClName kIntelSharedMemory[] = {
    {1, "access"}, {2, "atomic_access"}, {4, "concurrent_access"}, {8, "concurrent_atomic_access"}};

}  // namespace gpuinv::opencl_names
