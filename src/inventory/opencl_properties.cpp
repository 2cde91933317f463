// Recent Khronos headers hide provisional extensions unless asked.
#define CL_ENABLE_BETA_EXTENSIONS
#include "inventory/opencl_properties.h"

#include <CL/cl_ext.h>

#include "base/find.h"
#include "base/text.h"

namespace gpuinv {
namespace opencl_table {
namespace {

using enum OpenClShape;

// The names of OpenCL's bits and enums: the constant's own, without its prefix, in lower case.
constexpr OpenClName kTypes[] = {{CL_DEVICE_TYPE_DEFAULT, "default"},
                                 {CL_DEVICE_TYPE_CPU, "cpu"},
                                 {CL_DEVICE_TYPE_GPU, "gpu"},
                                 {CL_DEVICE_TYPE_ACCELERATOR, "accelerator"},
                                 {CL_DEVICE_TYPE_CUSTOM, "custom"}};
constexpr OpenClName kFloat[] = {
    {CL_FP_DENORM, "denorm"},
    {CL_FP_INF_NAN, "inf_nan"},
    {CL_FP_ROUND_TO_NEAREST, "round_to_nearest"},
    {CL_FP_ROUND_TO_ZERO, "round_to_zero"},
    {CL_FP_ROUND_TO_INF, "round_to_inf"},
    {CL_FP_FMA, "fma"},
    {CL_FP_SOFT_FLOAT, "soft_float"},
    {CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, "correctly_rounded_divide_sqrt"}};
constexpr OpenClName kCache[] = {{CL_NONE, "none"},
                                 {CL_READ_ONLY_CACHE, "read_only_cache"},
                                 {CL_READ_WRITE_CACHE, "read_write_cache"}};
constexpr OpenClName kLocalMemory[] = {
    {CL_NONE, "none"}, {CL_LOCAL, "local"}, {CL_GLOBAL, "global"}};
constexpr OpenClName kExecution[] = {{CL_EXEC_KERNEL, "kernel"},
                                     {CL_EXEC_NATIVE_KERNEL, "native_kernel"}};
constexpr OpenClName kQueue[] = {
    {CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, "out_of_order_exec_mode_enable"},
    {CL_QUEUE_PROFILING_ENABLE, "profiling_enable"}};
constexpr OpenClName kDeviceEnqueue[] = {
    {CL_DEVICE_QUEUE_SUPPORTED, "supported"},
    {CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT, "replaceable_default"}};
constexpr OpenClName kSvm[] = {{CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, "coarse_grain_buffer"},
                               {CL_DEVICE_SVM_FINE_GRAIN_BUFFER, "fine_grain_buffer"},
                               {CL_DEVICE_SVM_FINE_GRAIN_SYSTEM, "fine_grain_system"},
                               {CL_DEVICE_SVM_ATOMICS, "atomics"}};
constexpr OpenClName kAtomics[] = {{CL_DEVICE_ATOMIC_ORDER_RELAXED, "order_relaxed"},
                                   {CL_DEVICE_ATOMIC_ORDER_ACQ_REL, "order_acq_rel"},
                                   {CL_DEVICE_ATOMIC_ORDER_SEQ_CST, "order_seq_cst"},
                                   {CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM, "scope_work_item"},
                                   {CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP, "scope_work_group"},
                                   {CL_DEVICE_ATOMIC_SCOPE_DEVICE, "scope_device"},
                                   {CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES, "scope_all_devices"}};
constexpr OpenClName kPartition[] = {{CL_DEVICE_PARTITION_EQUALLY, "equally"},
                                     {CL_DEVICE_PARTITION_BY_COUNTS, "by_counts"},
                                     {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, "by_affinity_domain"},
                                     {CL_DEVICE_PARTITION_BY_NAMES_INTEL, "by_names_intel"}};
constexpr OpenClName kAffinity[] = {
    {CL_DEVICE_AFFINITY_DOMAIN_NUMA, "numa"},
    {CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE, "l4_cache"},
    {CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE, "l3_cache"},
    {CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE, "l2_cache"},
    {CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE, "l1_cache"},
    {CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE, "next_partitionable"}};

// The rest belong to extensions that were provisional, so headers differ in which names they have.
constexpr OpenClName kTerminate[] = {{1, "context"}};
constexpr OpenClName kDotProduct[] = {{1, "input_4x8bit_packed"}, {2, "input_4x8bit"}};
constexpr OpenClName kFloatAtomics[] = {{1, "global_load_store"}, {2, "global_add"},
                                        {4, "global_min_max"},    {1 << 16, "local_load_store"},
                                        {1 << 17, "local_add"},   {1 << 18, "local_min_max"}};
constexpr OpenClName kCommandBuffer[] = {
    {1, "kernel_printf"}, {2, "device_side_enqueue"}, {4, "simultaneous_use"}, {8, "out_of_order"}};
constexpr OpenClName kMutableDispatch[] = {{1, "global_offset"},
                                           {2, "global_size"},
                                           {4, "local_size"},
                                           {8, "arguments"},
                                           {16, "exec_info"}};
constexpr OpenClName kMemoryHandles[] = {{0x2060, "opaque_fd"},         {0x2061, "opaque_win32"},
                                         {0x2062, "opaque_win32_kmt"},  {0x2063, "d3d11_texture"},
                                         {0x2064, "d3d11_texture_kmt"}, {0x2065, "d3d12_heap"},
                                         {0x2066, "d3d12_resource"},    {0x2067, "dma_buf"}};
constexpr OpenClName kSemaphores[] = {{1, "binary"}};
constexpr OpenClName kSemaphoreHandles[] = {{0x2055, "opaque_fd"},
                                            {0x2056, "opaque_win32"},
                                            {0x2057, "opaque_win32_kmt"},
                                            {0x2058, "sync_fd"},
                                            {0x2059, "d3d12_fence"}};
constexpr OpenClName kIntelFeatures[] = {{1, "dp4a"}, {2, "dpas"}};
constexpr OpenClName kIntelSharedMemory[] = {
    {1, "access"}, {2, "atomic_access"}, {4, "concurrent_access"}, {8, "concurrent_atomic_access"}};

constexpr std::string_view kNvQuery = "cl_nv_device_attribute_query";
constexpr std::string_view kAmdQuery = "cl_amd_device_attribute_query";
constexpr std::string_view kIntelQuery = "cl_intel_device_attribute_query";
constexpr std::string_view kIntelUsm = "cl_intel_unified_shared_memory";
constexpr std::string_view kIntelAvc = "cl_intel_device_side_avc_motion_estimation";

// A property's id, and its name in the inventory.
#define DEVICE(NAME) CL_DEVICE_##NAME, to_lower(#NAME)

// An id given as a number is one that the Khronos headers lack.
std::vector<OpenClGroup> groups() {
  return {
      {"Identity",
       {{DEVICE(NAME), text, "Name"},
        {DEVICE(VENDOR), text, "Vendor"},
        {DEVICE(VENDOR_ID), number, "Vendor id"},
        {DEVICE(TYPE), flags, "Type", "", kTypes},
        {DEVICE(VERSION), text, "OpenCL version"},
        {DEVICE(NUMERIC_VERSION), version, "OpenCL version as a number"},
        {CL_DRIVER_VERSION, "driver_version", text, "Driver version"},
        {DEVICE(PROFILE), text, "Profile"},
        {DEVICE(AVAILABLE), boolean, "Available"},
        {DEVICE(LATEST_CONFORMANCE_VERSION_PASSED), text, "Conformance suite passed"},
        {DEVICE(UUID_KHR), uuid, "UUID", "cl_khr_device_uuid"},
        {CL_DRIVER_UUID_KHR, "driver_uuid_khr", uuid, "Driver UUID", "cl_khr_device_uuid"},
        {DEVICE(LUID_VALID_KHR), boolean, "LUID is valid", "cl_khr_device_uuid"},
        {DEVICE(LUID_KHR), hex, "LUID", "cl_khr_device_uuid", {}, kChipId},
        {DEVICE(NODE_MASK_KHR), number, "Node mask", "cl_khr_device_uuid"},
        {DEVICE(PCI_BUS_INFO_KHR), pci_bus_info, "PCI address", "cl_khr_pci_bus_info"},
        {DEVICE(REFERENCE_COUNT), number, "Reference count"}}},
      {"Compute",
       {{DEVICE(MAX_COMPUTE_UNITS), number, "Compute units"},
        {DEVICE(MAX_CLOCK_FREQUENCY), number, "Highest clock (MHz)", {}, {}, kMovesOnCpu},
        {DEVICE(MAX_WORK_ITEM_DIMENSIONS), number, "Work-item dimensions"},
        {DEVICE(MAX_WORK_ITEM_SIZES), sizes, "Largest work-item sizes"},
        {DEVICE(MAX_WORK_GROUP_SIZE), number, "Largest work-group"},
        {DEVICE(PREFERRED_WORK_GROUP_SIZE_MULTIPLE), number, "Preferred work-group multiple"},
        {DEVICE(MAX_NUM_SUB_GROUPS), number, "Most sub-groups"},
        {DEVICE(MAX_NAMED_BARRIER_COUNT_KHR), number, "Most named barriers",
         "cl_khr_subgroup_named_barrier"},
        {DEVICE(MAX_PARAMETER_SIZE), bytes, "Largest kernel arguments"},
        {DEVICE(MAX_CONSTANT_ARGS), number, "Most constant arguments"},
        {DEVICE(PRINTF_BUFFER_SIZE), bytes, "printf buffer"},
        {DEVICE(PROFILING_TIMER_RESOLUTION), number, "Profiling timer resolution (ns)"},
        {DEVICE(PARTITION_MAX_SUB_DEVICES), number, "Most sub-devices"},
        {DEVICE(PARTITION_PROPERTIES), wide_choices, "Ways to partition", "", kPartition},
        {DEVICE(PARTITION_AFFINITY_DOMAIN), flags, "Partition affinity domains", "", kAffinity},
        {DEVICE(PARTITION_TYPE), wide_choices, "Partitioned by", "", kPartition}}},
      {"Vector widths",
       {{DEVICE(PREFERRED_VECTOR_WIDTH_CHAR), number, "Preferred char vector width"},
        {DEVICE(PREFERRED_VECTOR_WIDTH_SHORT), number, "Preferred short vector width"},
        {DEVICE(PREFERRED_VECTOR_WIDTH_INT), number, "Preferred int vector width"},
        {DEVICE(PREFERRED_VECTOR_WIDTH_LONG), number, "Preferred long vector width"},
        {DEVICE(PREFERRED_VECTOR_WIDTH_HALF), number, "Preferred half vector width"},
        {DEVICE(PREFERRED_VECTOR_WIDTH_FLOAT), number, "Preferred float vector width"},
        {DEVICE(PREFERRED_VECTOR_WIDTH_DOUBLE), number, "Preferred double vector width"},
        {DEVICE(NATIVE_VECTOR_WIDTH_CHAR), number, "Native char vector width"},
        {DEVICE(NATIVE_VECTOR_WIDTH_SHORT), number, "Native short vector width"},
        {DEVICE(NATIVE_VECTOR_WIDTH_INT), number, "Native int vector width"},
        {DEVICE(NATIVE_VECTOR_WIDTH_LONG), number, "Native long vector width"},
        {DEVICE(NATIVE_VECTOR_WIDTH_HALF), number, "Native half vector width"},
        {DEVICE(NATIVE_VECTOR_WIDTH_FLOAT), number, "Native float vector width"},
        {DEVICE(NATIVE_VECTOR_WIDTH_DOUBLE), number, "Native double vector width"}}},
      {"Floating point and integers",
       {{DEVICE(HALF_FP_CONFIG), flags, "Half precision", "", kFloat},
        {DEVICE(SINGLE_FP_CONFIG), flags, "Single precision", "", kFloat},
        {DEVICE(DOUBLE_FP_CONFIG), flags, "Double precision", "", kFloat},
        {0x4233, "half_fp_atomic_capabilities_ext", flags, "Atomics in half precision",
         "cl_ext_float_atomics", kFloatAtomics},
        {0x4231, "single_fp_atomic_capabilities_ext", flags, "Atomics in single precision",
         "cl_ext_float_atomics", kFloatAtomics},
        {0x4232, "double_fp_atomic_capabilities_ext", flags, "Atomics in double precision",
         "cl_ext_float_atomics", kFloatAtomics},
        {DEVICE(INTEGER_DOT_PRODUCT_CAPABILITIES_KHR), flags, "Integer dot product",
         "cl_khr_integer_dot_product", kDotProduct},
        {DEVICE(INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR), dot_product_acceleration,
         "Fast 8-bit dot products", "cl_khr_integer_dot_product"},
        {DEVICE(INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR),
         dot_product_acceleration, "Fast packed dot products", "cl_khr_integer_dot_product"}}},
      {"Memory",
       {{DEVICE(GLOBAL_MEM_SIZE), bytes, "Global memory", {}, {}, kMovesOnCpu},
        {DEVICE(MAX_MEM_ALLOC_SIZE), bytes, "Largest allocation", {}, {}, kMovesOnCpu},
        {DEVICE(ERROR_CORRECTION_SUPPORT), boolean, "Error correction"},
        {DEVICE(HOST_UNIFIED_MEMORY), boolean, "Unified with host memory"},
        {DEVICE(GLOBAL_MEM_CACHE_TYPE), choice, "Global cache type", "", kCache},
        {DEVICE(GLOBAL_MEM_CACHE_SIZE), bytes, "Global cache"},
        {DEVICE(GLOBAL_MEM_CACHELINE_SIZE), bytes, "Global cache line"},
        {DEVICE(LOCAL_MEM_TYPE), choice, "Local memory type", "", kLocalMemory},
        {DEVICE(LOCAL_MEM_SIZE), bytes, "Local memory"},
        {DEVICE(MAX_CONSTANT_BUFFER_SIZE), bytes, "Largest constant buffer"},
        {DEVICE(MAX_GLOBAL_VARIABLE_SIZE), bytes, "Largest global variable"},
        {DEVICE(GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE), bytes,
         "Preferred total of global variables"},
        {DEVICE(ADDRESS_BITS), number, "Address bits"},
        {DEVICE(ENDIAN_LITTLE), boolean, "Little endian"},
        {DEVICE(MEM_BASE_ADDR_ALIGN), number, "Base address alignment (bits)"},
        {DEVICE(MIN_DATA_TYPE_ALIGN_SIZE), bytes, "Smallest alignment of any type"},
        {DEVICE(GENERIC_ADDRESS_SPACE_SUPPORT), boolean, "Generic address space"},
        {DEVICE(SVM_CAPABILITIES), flags, "Shared virtual memory", "", kSvm},
        {DEVICE(ATOMIC_MEMORY_CAPABILITIES), flags, "Atomic memory operations", "", kAtomics},
        {DEVICE(ATOMIC_FENCE_CAPABILITIES), flags, "Atomic fences", "", kAtomics},
        {DEVICE(PREFERRED_PLATFORM_ATOMIC_ALIGNMENT), bytes, "Preferred alignment of SVM atomics"},
        {DEVICE(PREFERRED_GLOBAL_ATOMIC_ALIGNMENT), bytes, "Preferred alignment of global atomics"},
        {DEVICE(PREFERRED_LOCAL_ATOMIC_ALIGNMENT), bytes, "Preferred alignment of local atomics"},
        {DEVICE(EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR), choices, "External memory imports",
         "cl_khr_external_memory", kMemoryHandles}}},
      {"Images and pipes",
       {{DEVICE(IMAGE_SUPPORT), boolean, "Images"},
        {DEVICE(IMAGE2D_MAX_WIDTH), number, "Largest 2D image width"},
        {DEVICE(IMAGE2D_MAX_HEIGHT), number, "Largest 2D image height"},
        {DEVICE(IMAGE3D_MAX_WIDTH), number, "Largest 3D image width"},
        {DEVICE(IMAGE3D_MAX_HEIGHT), number, "Largest 3D image height"},
        {DEVICE(IMAGE3D_MAX_DEPTH), number, "Largest 3D image depth"},
        {DEVICE(IMAGE_MAX_BUFFER_SIZE), number, "Largest buffer image (pixels)"},
        {DEVICE(IMAGE_MAX_ARRAY_SIZE), number, "Most images in an array"},
        {DEVICE(IMAGE_PITCH_ALIGNMENT), number, "Image pitch alignment (pixels)"},
        {DEVICE(IMAGE_BASE_ADDRESS_ALIGNMENT), number, "Image base alignment (pixels)"},
        {DEVICE(MAX_SAMPLERS), number, "Most samplers"},
        {DEVICE(MAX_READ_IMAGE_ARGS), number, "Most image arguments read"},
        {DEVICE(MAX_WRITE_IMAGE_ARGS), number, "Most image arguments written"},
        {DEVICE(MAX_READ_WRITE_IMAGE_ARGS), number, "Most image arguments read and written"},
        {DEVICE(PIPE_SUPPORT), boolean, "Pipes"},
        {DEVICE(MAX_PIPE_ARGS), number, "Most pipe arguments"},
        {DEVICE(PIPE_MAX_ACTIVE_RESERVATIONS), number, "Most active pipe reservations"},
        {DEVICE(PIPE_MAX_PACKET_SIZE), bytes, "Largest pipe packet"}}},
      {"Queues and execution",
       {{DEVICE(EXECUTION_CAPABILITIES), flags, "Executes", "", kExecution},
        {DEVICE(QUEUE_PROPERTIES), flags, "Queues (OpenCL 1 name)", "", kQueue},
        {DEVICE(QUEUE_ON_HOST_PROPERTIES), flags, "Host queues", "", kQueue},
        {DEVICE(QUEUE_ON_DEVICE_PROPERTIES), flags, "Device queues", "", kQueue},
        {DEVICE(QUEUE_ON_DEVICE_PREFERRED_SIZE), bytes, "Preferred device queue size"},
        {DEVICE(QUEUE_ON_DEVICE_MAX_SIZE), bytes, "Largest device queue"},
        {DEVICE(MAX_ON_DEVICE_QUEUES), number, "Most device queues"},
        {DEVICE(MAX_ON_DEVICE_EVENTS), number, "Most device events"},
        {DEVICE(DEVICE_ENQUEUE_CAPABILITIES), flags, "Device-side enqueue", "", kDeviceEnqueue},
        {DEVICE(NON_UNIFORM_WORK_GROUP_SUPPORT), boolean, "Non-uniform work-groups"},
        {DEVICE(WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT), boolean,
         "Work-group collective functions"},
        {DEVICE(SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS), boolean,
         "Sub-groups progress independently"},
        {DEVICE(PREFERRED_INTEROP_USER_SYNC), boolean, "Prefers user sync for interop"},
        {DEVICE(TERMINATE_CAPABILITY_KHR), flags, "Can terminate", "cl_khr_terminate_context",
         kTerminate},
        {DEVICE(COMMAND_BUFFER_CAPABILITIES_KHR), flags, "Command buffers", "cl_khr_command_buffer",
         kCommandBuffer},
        {DEVICE(COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR), flags, "Command buffers need",
         "cl_khr_command_buffer", kQueue},
        {DEVICE(MUTABLE_DISPATCH_CAPABILITIES_KHR), flags, "Mutable dispatch",
         "cl_khr_command_buffer_mutable_dispatch", kMutableDispatch},
        {DEVICE(SEMAPHORE_TYPES_KHR), choices, "Semaphore types", "cl_khr_semaphore", kSemaphores},
        {DEVICE(SEMAPHORE_IMPORT_HANDLE_TYPES_KHR), choices, "Semaphore imports",
         "cl_khr_external_semaphore", kSemaphoreHandles},
        {DEVICE(SEMAPHORE_EXPORT_HANDLE_TYPES_KHR), choices, "Semaphore exports",
         "cl_khr_external_semaphore", kSemaphoreHandles}}},
      {"Compiler",
       {{DEVICE(COMPILER_AVAILABLE), boolean, "Compiler"},
        {DEVICE(LINKER_AVAILABLE), boolean, "Linker"},
        {DEVICE(OPENCL_C_VERSION), text, "OpenCL C version"},
        {DEVICE(OPENCL_C_NUMERIC_VERSION_KHR), version, "OpenCL C version as a number",
         "cl_khr_extended_versioning"},
        {DEVICE(OPENCL_C_ALL_VERSIONS), named_versions, "All OpenCL C versions"},
        {DEVICE(OPENCL_C_FEATURES), named_versions, "OpenCL C features"},
        {DEVICE(CXX_FOR_OPENCL_NUMERIC_VERSION_EXT), version, "C++ for OpenCL version",
         "cl_ext_cxx_for_opencl"},
        {DEVICE(IL_VERSION), words, "Intermediate languages"},
        {DEVICE(ILS_WITH_VERSION), named_versions, "Intermediate languages, with versions"},
        {DEVICE(SPIR_VERSIONS), words, "SPIR versions", "cl_khr_spir"},
        {DEVICE(BUILT_IN_KERNELS), words, "Built-in kernels"},
        {DEVICE(BUILT_IN_KERNELS_WITH_VERSION), named_versions,
         "Built-in kernels, with versions"}}},
      {"Extensions",
       {{DEVICE(EXTENSIONS), words, "Extensions"},
        {DEVICE(EXTENSIONS_WITH_VERSION), named_versions, "Extensions, with versions"}}},
      {"NVIDIA",
       {{DEVICE(COMPUTE_CAPABILITY_MAJOR_NV), number, "Compute capability, major part", kNvQuery},
        {DEVICE(COMPUTE_CAPABILITY_MINOR_NV), number, "Compute capability, minor part", kNvQuery},
        {DEVICE(REGISTERS_PER_BLOCK_NV), number, "Registers of a block", kNvQuery},
        {DEVICE(WARP_SIZE_NV), number, "Warp size", kNvQuery},
        {DEVICE(GPU_OVERLAP_NV), boolean, "Copies can overlap kernels", kNvQuery},
        {DEVICE(KERNEL_EXEC_TIMEOUT_NV), boolean, "Kernels have a time limit", kNvQuery},
        {DEVICE(INTEGRATED_MEMORY_NV), boolean, "Integrated memory", kNvQuery},
        {0x4007, "attribute_async_engine_count_nv", number, "Copy engines", kNvQuery},
        {0x4008, "pci_bus_id_nv", number, "PCI bus", kNvQuery},
        {0x4009, "pci_slot_id_nv", number, "PCI slot", kNvQuery},
        {0x400A, "pci_domain_id_nv", number, "PCI domain", kNvQuery}}},
      {"AMD",
       {{DEVICE(BOARD_NAME_AMD), text, "Board name", kAmdQuery},
        {DEVICE(TOPOLOGY_AMD), amd_topology, "PCI address without its domain", kAmdQuery},
        {DEVICE(PCIE_ID_AMD), number, "PCI device id", kAmdQuery},
        {DEVICE(GFXIP_MAJOR_AMD), number, "Graphics IP, major part", kAmdQuery},
        {DEVICE(GFXIP_MINOR_AMD), number, "Graphics IP, minor part", kAmdQuery},
        {DEVICE(SIMD_PER_COMPUTE_UNIT_AMD), number, "SIMDs in a compute unit", kAmdQuery},
        {DEVICE(SIMD_WIDTH_AMD), number, "SIMD width", kAmdQuery},
        {DEVICE(SIMD_INSTRUCTION_WIDTH_AMD), number, "SIMD instruction width", kAmdQuery},
        {DEVICE(WAVEFRONT_WIDTH_AMD), number, "Wavefront width", kAmdQuery},
        {DEVICE(PREFERRED_WORK_GROUP_SIZE_AMD), number, "Preferred work-group", kAmdQuery},
        {DEVICE(MAX_WORK_GROUP_SIZE_AMD), number, "Largest work-group of the hardware", kAmdQuery},
        {DEVICE(GLOBAL_FREE_MEMORY_AMD),
         sizes,
         "Free memory and its largest block (KiB)",
         kAmdQuery,
         {},
         kMoves},
        {DEVICE(GLOBAL_MEM_CHANNELS_AMD), number, "Memory channels", kAmdQuery},
        {DEVICE(GLOBAL_MEM_CHANNEL_BANKS_AMD), number, "Banks in a memory channel", kAmdQuery},
        {DEVICE(GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD), bytes, "Memory bank width", kAmdQuery},
        {DEVICE(LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD), bytes, "Local memory of a compute unit",
         kAmdQuery},
        {DEVICE(LOCAL_MEM_BANKS_AMD), number, "Local memory banks", kAmdQuery},
        {DEVICE(PREFERRED_CONSTANT_BUFFER_SIZE_AMD), bytes, "Preferred constant buffer", kAmdQuery},
        {DEVICE(AVAILABLE_ASYNC_QUEUES_AMD), number, "Asynchronous queues", kAmdQuery},
        {0x404D, "max_real_time_compute_queues_amd", number, "Real-time queues", kAmdQuery},
        {0x404E, "max_real_time_compute_units_amd", number, "Real-time compute units", kAmdQuery},
        {DEVICE(THREAD_TRACE_SUPPORTED_AMD), boolean, "Thread trace", kAmdQuery},
        {DEVICE(PROFILING_TIMER_OFFSET_AMD),
         number,
         "Profiling timer offset (ns)",
         kAmdQuery,
         {},
         kMoves},
        {0x4088, "num_p2p_devices_amd", number, "Peer-to-peer devices", "cl_amd_copy_buffer_p2p"}}},
      {"Intel",
       {{DEVICE(ID_INTEL), number, "Device id", kIntelQuery},
        {DEVICE(IP_VERSION_INTEL), number, "IP version", kIntelQuery},
        {DEVICE(NUM_SLICES_INTEL), number, "Slices", kIntelQuery},
        {DEVICE(NUM_SUB_SLICES_PER_SLICE_INTEL), number, "Sub-slices in a slice", kIntelQuery},
        {DEVICE(NUM_EUS_PER_SUB_SLICE_INTEL), number, "Execution units in a sub-slice",
         kIntelQuery},
        {DEVICE(NUM_THREADS_PER_EU_INTEL), number, "Threads of an execution unit", kIntelQuery},
        {DEVICE(FEATURE_CAPABILITIES_INTEL), flags, "Features", kIntelQuery, kIntelFeatures},
        {DEVICE(SUB_GROUP_SIZES_INTEL), sizes, "Sub-group sizes",
         "cl_intel_required_subgroup_size"},
        {DEVICE(QUEUE_FAMILY_PROPERTIES_INTEL), intel_queue_families,
         "Queue families, with their queue counts", "cl_intel_command_queue_families"},
        {DEVICE(HOST_MEM_CAPABILITIES_INTEL), flags, "Unified host memory", kIntelUsm,
         kIntelSharedMemory},
        {DEVICE(DEVICE_MEM_CAPABILITIES_INTEL), flags, "Unified device memory", kIntelUsm,
         kIntelSharedMemory},
        {DEVICE(SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL), flags, "Unified memory, one device",
         kIntelUsm, kIntelSharedMemory},
        {DEVICE(CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL), flags,
         "Unified memory, across devices", kIntelUsm, kIntelSharedMemory},
        {DEVICE(SHARED_SYSTEM_MEM_CAPABILITIES_INTEL), flags, "Unified system memory", kIntelUsm,
         kIntelSharedMemory},
        {DEVICE(PLANAR_YUV_MAX_WIDTH_INTEL), number, "Largest planar YUV width",
         "cl_intel_planar_yuv"},
        {DEVICE(PLANAR_YUV_MAX_HEIGHT_INTEL), number, "Largest planar YUV height",
         "cl_intel_planar_yuv"},
        {DEVICE(ME_VERSION_INTEL), number, "Motion estimation version",
         "cl_intel_advanced_motion_estimation"},
        {DEVICE(AVC_ME_VERSION_INTEL), number, "AVC motion estimation version", kIntelAvc},
        {DEVICE(AVC_ME_SUPPORTS_TEXTURE_SAMPLER_USE_INTEL), boolean,
         "AVC motion estimation with samplers", kIntelAvc},
        {DEVICE(AVC_ME_SUPPORTS_PREEMPTION_INTEL), boolean,
         "AVC motion estimation can be preempted", kIntelAvc},
        {DEVICE(NUM_SIMULTANEOUS_INTEROPS_INTEL), number, "Simultaneous interop sets",
         "cl_intel_simultaneous_sharing"},
        {DEVICE(SIMULTANEOUS_INTEROPS_INTEL), numbers, "Simultaneous interops",
         "cl_intel_simultaneous_sharing"}}},
  };
}

#undef DEVICE

}  // namespace
}  // namespace opencl_table

std::span<const OpenClGroup> opencl_property_groups() {
  static const std::vector<OpenClGroup> kGroups = opencl_table::groups();
  return kGroups;
}

Rule rule_of_opencl_property(std::string_view name) {
  for (const OpenClGroup& group : opencl_property_groups()) {
    if (const auto* row = find_by(group.properties, &OpenClProperty::name, name)) return row->rule;
  }
  return {};
}

bool lists(const OpenClProperties& properties, std::string_view name, std::string_view item) {
  const auto found = properties.find(name);
  if (found == properties.end()) return false;
  const auto* items = std::get_if<std::vector<std::string>>(&found->second);
  return items != nullptr && contains(*items, item);
}

PropertyType type_of(OpenClShape shape) {
  using enum OpenClShape;
  if (shape == boolean) return {"boolean"};
  if (shape == number || shape == bytes) return {"integer"};
  if (shape == sizes || shape == numbers) return {"integer", true};
  constexpr OpenClShape kTexts[] = {text, choice, version, uuid, hex, pci_bus_info, amd_topology};
  return {"string", !contains(kTexts, shape)};
}

}  // namespace gpuinv
