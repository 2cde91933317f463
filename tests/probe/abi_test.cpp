// Holds gpuinv's own declarations against NVIDIA's headers.

#include <gtest/gtest.h>

#include <cstdlib>

#ifdef GPUINV_CUDA_HEADER

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <cuda.h>
#include <nvml.h>

#include "base/find.h"
#include "base/text.h"
#include "inventory/cuda_attributes.h"
#include "inventory/nvml_properties.h"
#include "inventory/vendors.h"
#include "sources/nvidia/cuda_abi.h"
#include "sources/nvidia/nvml_abi.h"
#include "sources/nvidia/test_abi.h"

namespace gpuinv {
namespace {

template <class T>
concept HasSize = requires {
  sizeof(T);
};

// Two types pass alike if they have one size, and as pointers lead to such types.
template <class Ours, class Theirs>
constexpr bool passes_alike() {
  using OurTarget = std::remove_pointer_t<Ours>;
  using TheirTarget = std::remove_pointer_t<Theirs>;
  if constexpr (std::is_same_v<Ours, nvml::Handle>) {
    return std::is_same_v<Theirs, nvmlDevice_t>;
  } else if constexpr (std::is_pointer_v<Ours>) {
    return std::is_pointer_v<Theirs> && passes_alike<OurTarget, TheirTarget>();
  } else if constexpr (!HasSize<Ours> || !HasSize<Theirs>) {
    return HasSize<Ours> == HasSize<Theirs>;  // Void, or what an opaque handle points to.
  } else {
    return !std::is_pointer_v<Theirs> && sizeof(Ours) == sizeof(Theirs);
  }
}

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
bool calls_alike(Symbol<OurResult(Ours...)>, TheirResult (*)(Theirs...)) {
  return passes_alike<OurResult, TheirResult>() && (passes_alike<Ours, Theirs>() && ...);
}

#define EXPECT_FUNCTION(symbol, function)              \
  EXPECT_TRUE(symbol.name == std::string(#function) && \
              calls_alike(symbol, static_cast<decltype(&function)>(nullptr)))
#define EXPECT_MEMBER(Ours, ours, Theirs, theirs)                   \
  static_assert(sizeof(Ours) == sizeof(Theirs) &&                   \
                offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours::ours) == sizeof(Theirs::theirs))

TEST(Abi, HasEveryCudaAttributeUnderItsName) {
  std::map<int, std::string> theirs;
  for (const std::string& line : split(read_file(GPUINV_CUDA_HEADER, 16 * kMiB), "\n")) {
    constexpr std::string_view kPrefix = "CU_DEVICE_ATTRIBUTE_";
    const auto words = split(line, " =,");
    if (!line.starts_with(kPrefix) || words.size() < 2 || !parse_number<int>(words[1])) continue;
    theirs.emplace(*parse_number<int>(words[1]), to_lower(words[0].substr(kPrefix.size())));
  }
  const auto ours = cuda_attributes();
  ASSERT_GT(theirs.size(), 100U);
  for (const auto& [id, name] : theirs) {
    const CudaAttribute* row = find_by(ours, &CudaAttribute::id, id);
    if (row == nullptr && CUDA_VERSION > 13020) continue;  // Newer than the table.
    ASSERT_NE(row, nullptr) << name;
    // CUDA 12 renamed three when it replaced them.
    EXPECT_TRUE(row->name == name || row->name == name + "_v1") << name;
  }
}

TEST(Abi, CudaFunctionsAndCodes) {
  EXPECT_FUNCTION(cuda::kInit, cuInit);
  EXPECT_FUNCTION(cuda::kDriverGetVersion, cuDriverGetVersion);
  EXPECT_FUNCTION(cuda::kGetErrorName, cuGetErrorName);
  EXPECT_FUNCTION(cuda::kGetCount, cuDeviceGetCount);
  EXPECT_FUNCTION(cuda::kGet, cuDeviceGet);
  EXPECT_FUNCTION(cuda::kGetName, cuDeviceGetName);
  EXPECT_FUNCTION(cuda::kGetPciBusId, cuDeviceGetPCIBusId);
  EXPECT_FUNCTION(cuda::kTotalMem, cuDeviceTotalMem_v2);
  EXPECT_FUNCTION(cuda::kGetAttribute, cuDeviceGetAttribute);
  EXPECT_FUNCTION(cuda::kGetUuid, cuDeviceGetUuid);
  EXPECT_FUNCTION(cuda::kGetInstanceUuid, cuDeviceGetUuid_v2);
  EXPECT_EQ(cuda::kStubLibrary, CUDA_ERROR_STUB_LIBRARY);
  EXPECT_EQ(cuda::kNoDevice, CUDA_ERROR_NO_DEVICE);
  EXPECT_EQ(cuda::kSystemNotReady, CUDA_ERROR_SYSTEM_NOT_READY);
  EXPECT_EQ(cuda::kDriverMismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
  EXPECT_EQ(cuda::kCompatibilityNotSupported, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE);
}

TEST(Abi, CudaFunctionsOfTheGpuTest) {
  EXPECT_FUNCTION(cuda::kRetainContext, cuDevicePrimaryCtxRetain);
  EXPECT_FUNCTION(cuda::kReleaseContext, cuDevicePrimaryCtxRelease_v2);
  EXPECT_FUNCTION(cuda::kSetContext, cuCtxSetCurrent);
  EXPECT_FUNCTION(cuda::kLoadModule, cuModuleLoadData);
  EXPECT_FUNCTION(cuda::kGetFunction, cuModuleGetFunction);
  EXPECT_FUNCTION(cuda::kSetFunctionAttribute, cuFuncSetAttribute);
  EXPECT_FUNCTION(cuda::kLaunch, cuLaunchKernel);
  EXPECT_FUNCTION(cuda::kMemoryInfo, cuMemGetInfo_v2);
  EXPECT_FUNCTION(cuda::kAllocate, cuMemAlloc_v2);
  EXPECT_FUNCTION(cuda::kFree, cuMemFree_v2);
  EXPECT_FUNCTION(cuda::kAllocateHost, cuMemAllocHost_v2);
  EXPECT_FUNCTION(cuda::kFreeHost, cuMemFreeHost);
  EXPECT_FUNCTION(cuda::kSet, cuMemsetD8Async);
  EXPECT_FUNCTION(cuda::kCopyToDevice, cuMemcpyHtoDAsync_v2);
  EXPECT_FUNCTION(cuda::kCopyToHost, cuMemcpyDtoHAsync_v2);
  EXPECT_FUNCTION(cuda::kCanAccessPeer, cuDeviceCanAccessPeer);
  EXPECT_FUNCTION(cuda::kEnablePeer, cuCtxEnablePeerAccess);
  EXPECT_FUNCTION(cuda::kCopyPeer, cuMemcpyPeerAsync);
  EXPECT_FUNCTION(cuda::kCreateStream, cuStreamCreate);
  EXPECT_FUNCTION(cuda::kWaitForStream, cuStreamSynchronize);
  EXPECT_FUNCTION(cuda::kCreateEvent, cuEventCreate);
  EXPECT_FUNCTION(cuda::kRecordEvent, cuEventRecord);
  EXPECT_FUNCTION(cuda::kWaitForEvent, cuEventSynchronize);
  EXPECT_FUNCTION(cuda::kElapsedTime, cuEventElapsedTime);
  EXPECT_EQ(cuda::kMaxDynamicSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
}

TEST(Abi, NvmlFunctions) {
  EXPECT_FUNCTION(nvml::kInit, nvmlInit_v2);
  EXPECT_FUNCTION(nvml::kErrorString, nvmlErrorString);
  EXPECT_FUNCTION(nvml::kDriverVersion, nvmlSystemGetDriverVersion);
  EXPECT_FUNCTION(nvml::kCudaVersion, nvmlSystemGetCudaDriverVersion);
  EXPECT_FUNCTION(nvml::kCount, nvmlDeviceGetCount_v2);
  EXPECT_FUNCTION(nvml::kHandleByIndex, nvmlDeviceGetHandleByIndex_v2);
  EXPECT_FUNCTION(nvml::kHandleByAddress, nvmlDeviceGetHandleByPciBusId_v2);
  EXPECT_FUNCTION(nvml::kName, nvmlDeviceGetName);
  EXPECT_FUNCTION(nvml::kUuid, nvmlDeviceGetUUID);
  EXPECT_FUNCTION(nvml::kSerial, nvmlDeviceGetSerial);
  EXPECT_FUNCTION(nvml::kPartNumber, nvmlDeviceGetBoardPartNumber);
  EXPECT_FUNCTION(nvml::kVbios, nvmlDeviceGetVbiosVersion);
  EXPECT_FUNCTION(nvml::kMinorNumber, nvmlDeviceGetMinorNumber);
  EXPECT_FUNCTION(nvml::kModuleId, nvmlDeviceGetModuleId);
  EXPECT_FUNCTION(nvml::kCores, nvmlDeviceGetNumGpuCores);
  EXPECT_FUNCTION(nvml::kComputeMode, nvmlDeviceGetComputeMode);
  EXPECT_FUNCTION(nvml::kPersistenceMode, nvmlDeviceGetPersistenceMode);
  EXPECT_FUNCTION(nvml::kVirtualizationMode, nvmlDeviceGetVirtualizationMode);
  EXPECT_FUNCTION(nvml::kPowerLimit, nvmlDeviceGetEnforcedPowerLimit);
  EXPECT_FUNCTION(nvml::kPowerUsage, nvmlDeviceGetPowerUsage);
  EXPECT_FUNCTION(nvml::kFanSpeed, nvmlDeviceGetFanSpeed);
  EXPECT_FUNCTION(nvml::kLinkWidth, nvmlDeviceGetCurrPcieLinkWidth);
  EXPECT_FUNCTION(nvml::kMaxLinkWidth, nvmlDeviceGetMaxPcieLinkWidth);
  EXPECT_FUNCTION(nvml::kLinkGeneration, nvmlDeviceGetCurrPcieLinkGeneration);
  EXPECT_FUNCTION(nvml::kCardGeneration, nvmlDeviceGetGpuMaxPcieLinkGeneration);
  EXPECT_FUNCTION(nvml::kRetirementPending, nvmlDeviceGetRetiredPagesPendingStatus);
  EXPECT_FUNCTION(nvml::kMigSlots, nvmlDeviceGetMaxMigDeviceCount);
  EXPECT_FUNCTION(nvml::kGpuInstance, nvmlDeviceGetGpuInstanceId);
  EXPECT_FUNCTION(nvml::kComputeInstance, nvmlDeviceGetComputeInstanceId);
  EXPECT_FUNCTION(nvml::kClock, nvmlDeviceGetClockInfo);
  EXPECT_FUNCTION(nvml::kMaxClock, nvmlDeviceGetMaxClockInfo);
  EXPECT_FUNCTION(nvml::kTemperature, nvmlDeviceGetTemperature);
  EXPECT_FUNCTION(nvml::kNvLinkState, nvmlDeviceGetNvLinkState);
  EXPECT_FUNCTION(nvml::kNvLinkRemoteType, nvmlDeviceGetNvLinkRemoteDeviceType);
  EXPECT_FUNCTION(nvml::kEccMode, nvmlDeviceGetEccMode);
  EXPECT_FUNCTION(nvml::kMigMode, nvmlDeviceGetMigMode);
  EXPECT_FUNCTION(nvml::kPciInfo, nvmlDeviceGetPciInfo_v3);
  EXPECT_FUNCTION(nvml::kMemory, nvmlDeviceGetMemoryInfo);
  EXPECT_FUNCTION(nvml::kMemoryV2, nvmlDeviceGetMemoryInfo_v2);
  EXPECT_FUNCTION(nvml::kAttributes, nvmlDeviceGetAttributes_v2);
  EXPECT_FUNCTION(nvml::kFabricInfo, nvmlDeviceGetGpuFabricInfo);
  EXPECT_FUNCTION(nvml::kFieldValues, nvmlDeviceGetFieldValues);
  EXPECT_FUNCTION(nvml::kCapability, nvmlDeviceGetCudaComputeCapability);
  EXPECT_FUNCTION(nvml::kMigHandle, nvmlDeviceGetMigDeviceHandleByIndex);
  EXPECT_FUNCTION(nvml::kNvLinkRemote, nvmlDeviceGetNvLinkRemotePciInfo_v2);
  EXPECT_FUNCTION(nvml::kEccErrors, nvmlDeviceGetTotalEccErrors);
  EXPECT_FUNCTION(nvml::kRemappedRows, nvmlDeviceGetRemappedRows);
}

TEST(Abi, NvmlHealth) {
  EXPECT_FUNCTION(nvml::kHeatLimit, nvmlDeviceGetTemperatureThreshold);
  EXPECT_FUNCTION(nvml::kUnrepairable, nvmlDeviceGetUnrepairableMemoryFlag_v1);
  EXPECT_FUNCTION(nvml::kValidateInforom, nvmlDeviceValidateInforom);
  EXPECT_FUNCTION(nvml::kSramStatus, nvmlDeviceGetSramEccErrorStatus);
  EXPECT_FUNCTION(nvml::kRepairStatus, nvmlDeviceGetRepairStatus);
  EXPECT_FUNCTION(nvml::kSpareRows, nvmlDeviceGetRowRemapperHistogram);
  EXPECT_FUNCTION(nvml::kUtilization, nvmlDeviceGetUtilizationRates);
  EXPECT_FUNCTION(nvml::kLicences, nvmlDeviceGetGridLicensableFeatures_v4);
  EXPECT_FUNCTION(nvml::kClockEvents, nvmlDeviceGetCurrentClocksEventReasons);
  EXPECT_FUNCTION(nvml::kThrottleReasons, nvmlDeviceGetCurrentClocksThrottleReasons);
  EXPECT_STREQ(nvml::kFabricInfoV2.name, "nvmlDeviceGetGpuFabricInfoV");  // It takes any version.
  EXPECT_MEMBER(nvml::FabricInfoV2, status, nvmlGpuFabricInfo_v2_t, status);
  EXPECT_MEMBER(nvml::FabricInfoV2, clique_id, nvmlGpuFabricInfo_v2_t, cliqueId);
  EXPECT_MEMBER(nvml::FabricInfoV2, state, nvmlGpuFabricInfo_v2_t, state);
  EXPECT_MEMBER(nvml::FabricInfoV2, health_mask, nvmlGpuFabricInfo_v2_t, healthMask);
  EXPECT_MEMBER(nvml::SramStatus, threshold_exceeded, nvmlEccSramErrorStatus_v1_t,
                bThresholdExceeded);
  EXPECT_MEMBER(nvml::RepairStatus, channel_pending, nvmlRepairStatus_v1_t, bChannelRepairPending);
  EXPECT_MEMBER(nvml::RepairStatus, tpc_pending, nvmlRepairStatus_v1_t, bTpcRepairPending);
  EXPECT_MEMBER(nvml::SpareRows, banks_with_none, nvmlRowRemapperHistogramValues_t, none);
  EXPECT_MEMBER(nvml::Utilization, gpu, nvmlUtilization_t, gpu);
  EXPECT_MEMBER(nvml::LicensedFeature, is_licensed, nvmlGridLicensableFeature_t, featureState);
  EXPECT_MEMBER(nvml::LicensedFeatures, count, nvmlGridLicensableFeatures_t,
                licensableFeaturesCount);
  EXPECT_MEMBER(nvml::LicensedFeatures, features, nvmlGridLicensableFeatures_t,
                gridLicensableFeatures);
  EXPECT_EQ(nvml::FabricInfoV2{}.version, nvmlGpuFabricInfo_v2);
  EXPECT_EQ(nvml::FabricInfoV3{}.version, nvmlGpuFabricInfo_v3);
  EXPECT_MEMBER(nvml::FabricInfoV3, state, nvmlGpuFabricInfo_v3_t, state);
  EXPECT_MEMBER(nvml::FabricInfoV3, health_mask, nvmlGpuFabricInfo_v3_t, healthMask);
  EXPECT_MEMBER(nvml::FabricInfoV3, health_summary, nvmlGpuFabricInfo_v3_t, healthSummary);
  EXPECT_EQ(nvml::kFabricHealths[NVML_GPU_FABRIC_HEALTH_SUMMARY_UNHEALTHY], "unhealthy");
  EXPECT_EQ(nvml::kFabricHealths[NVML_GPU_FABRIC_HEALTH_SUMMARY_HEALTHY], "healthy");
  EXPECT_FUNCTION(nvml::kPlatformInfo, nvmlDeviceGetPlatformInfo);
  EXPECT_EQ(nvml::PlatformInfo{}.version, nvmlPlatformInfo_v2);
  EXPECT_MEMBER(nvml::PlatformInfo, chassis_serial, nvmlPlatformInfo_v2_t, chassisSerialNumber);
  EXPECT_MEMBER(nvml::PlatformInfo, slot, nvmlPlatformInfo_v2_t, slotNumber);
  EXPECT_MEMBER(nvml::PlatformInfo, tray, nvmlPlatformInfo_v2_t, trayIndex);
  EXPECT_MEMBER(nvml::PlatformInfo, module, nvmlPlatformInfo_v2_t, moduleId);
  EXPECT_EQ(nvml::SramStatus{}.version, nvmlEccSramErrorStatus_v1);
  EXPECT_EQ(nvml::RepairStatus{}.version, nvmlRepairStatus_v1);
  EXPECT_EQ(nvml::kAggregate, NVML_AGGREGATE_ECC);
  EXPECT_EQ(nvml::kShutdownHeat, NVML_TEMPERATURE_THRESHOLD_SHUTDOWN);
  EXPECT_EQ(nvml::kSlowdownHeat, NVML_TEMPERATURE_THRESHOLD_SLOWDOWN);
  EXPECT_EQ(nvml::kMostMemoryHeat, NVML_TEMPERATURE_THRESHOLD_MEM_MAX);
  EXPECT_EQ(nvml::kMostOperatingHeat, NVML_TEMPERATURE_THRESHOLD_GPU_MAX);
  EXPECT_EQ(nvml::kCorruptInforom, NVML_ERROR_CORRUPTED_INFOROM);
  EXPECT_EQ(nvml::kNeedsReset, NVML_ERROR_RESET_REQUIRED);
  EXPECT_EQ(nvml::kPagesRetiredForCorrected, unsigned{NVML_FI_DEV_RETIRED_SBE});
  EXPECT_EQ(nvml::kPagesRetiredForUncorrected, unsigned{NVML_FI_DEV_RETIRED_DBE});
  EXPECT_EQ(nvml::kMemoryTemperature, unsigned{NVML_FI_DEV_MEMORY_TEMP});
  EXPECT_EQ(nvml::kPcieReplays, unsigned{NVML_FI_DEV_PCIE_REPLAY_COUNTER});
  EXPECT_EQ(nvml::kLinkReplays, unsigned{NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY});
  EXPECT_EQ(nvml::kLinkRecoveries, unsigned{NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY});
  EXPECT_EQ(nvml::kLink5Recoveries, unsigned{NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS});
  EXPECT_EQ(nvml::kResetRequired, unsigned{NVML_FI_DEV_RESET_STATUS});
  EXPECT_EQ(nvml::kDrainAndReset, unsigned{NVML_FI_DEV_DRAIN_AND_RESET_STATUS});
  EXPECT_EQ(nvml::kRecoveryAction, unsigned{NVML_FI_DEV_GET_GPU_RECOVERY_ACTION});
  EXPECT_EQ(int(RecoveryAction::drain_and_reset), NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET);
  EXPECT_EQ(1ULL << int(Slowdown::hardware), nvmlClocksThrottleReasonHwSlowdown);
  EXPECT_EQ(1ULL << int(Slowdown::thermal), nvmlClocksThrottleReasonHwThermalSlowdown);
  EXPECT_EQ(1ULL << int(Slowdown::power_brake), nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
}

#define CHECK_NUMBER(Call, ...) \
  EXPECT_FUNCTION(nvml::NumberQuery{"nvmlDeviceGet" #Call}, nvmlDeviceGet##Call);
#define CHECK_TEXT(Call, ...) \
  EXPECT_FUNCTION(nvml::TextQuery{"nvmlDeviceGet" #Call}, nvmlDeviceGet##Call);
#define CHECK_FIELD(ID, number, ...) EXPECT_EQ(number, NVML_FI_DEV_##ID);

TEST(Abi, NvmlPropertyTable) { GPUINV_NVML_PROPERTIES(CHECK_NUMBER, CHECK_TEXT, CHECK_FIELD); }

TEST(Abi, NvmlProcesses) {
  EXPECT_FUNCTION(nvml::kProcessQueries[0][1], nvmlDeviceGetComputeRunningProcesses_v3);
  EXPECT_FUNCTION(nvml::kProcessQueries[1][1], nvmlDeviceGetGraphicsRunningProcesses_v3);
  EXPECT_FUNCTION(nvml::kProcessQueries[2][1], nvmlDeviceGetMPSComputeRunningProcesses_v3);
  EXPECT_MEMBER(nvml::ProcessInfo, memory, nvmlProcessInfo_v2_t, usedGpuMemory);
  EXPECT_MEMBER(nvml::ProcessInfo, gpu_instance, nvmlProcessInfo_v2_t, gpuInstanceId);
  EXPECT_MEMBER(nvml::ProcessInfo, compute_instance, nvmlProcessInfo_v2_t, computeInstanceId);
}

TEST(Abi, NvmlStructsAndConstants) {
  EXPECT_MEMBER(nvml::FieldValue, scope, nvmlFieldValue_t, scopeId);
  EXPECT_MEMBER(nvml::FieldValue, type, nvmlFieldValue_t, valueType);
  EXPECT_MEMBER(nvml::FieldValue, code, nvmlFieldValue_t, nvmlReturn);
  EXPECT_MEMBER(nvml::FieldValue, value, nvmlFieldValue_t, value);
  EXPECT_EQ(nvml::kUnsignedIntValue, NVML_VALUE_TYPE_UNSIGNED_INT);
  EXPECT_EQ(nvml::kUnsignedLongValue, NVML_VALUE_TYPE_UNSIGNED_LONG);
  EXPECT_EQ(nvml::kUnsignedLongLongValue, NVML_VALUE_TYPE_UNSIGNED_LONG_LONG);
  EXPECT_EQ(vendor_with_driver("nvidia").manager->explained_code,
            NVML_ERROR_LIB_RM_VERSION_MISMATCH);
  EXPECT_MEMBER(nvml::PciInfo, device_and_vendor_id, nvmlPciInfo_t, pciDeviceId);
  EXPECT_MEMBER(nvml::PciInfo, subsystem_and_vendor_id, nvmlPciInfo_t, pciSubSystemId);
  EXPECT_MEMBER(nvml::PciInfo, bus_id, nvmlPciInfo_t, busId);
  EXPECT_MEMBER(nvml::Memory, total, nvmlMemory_t, total);
  EXPECT_MEMBER(nvml::Memory, used, nvmlMemory_t, used);
  EXPECT_MEMBER(nvml::MemoryV2, total, nvmlMemory_v2_t, total);
  EXPECT_MEMBER(nvml::MemoryV2, used, nvmlMemory_v2_t, used);
  EXPECT_MEMBER(nvml::Attributes, multiprocessors, nvmlDeviceAttributes_t, multiprocessorCount);
  EXPECT_MEMBER(nvml::Attributes, copy_engines, nvmlDeviceAttributes_t, sharedCopyEngineCount);
  EXPECT_MEMBER(nvml::Attributes, decoders, nvmlDeviceAttributes_t, sharedDecoderCount);
  EXPECT_MEMBER(nvml::Attributes, encoders, nvmlDeviceAttributes_t, sharedEncoderCount);
  EXPECT_MEMBER(nvml::Attributes, jpeg_engines, nvmlDeviceAttributes_t, sharedJpegCount);
  EXPECT_MEMBER(nvml::Attributes, optical_flow_engines, nvmlDeviceAttributes_t, sharedOfaCount);
  EXPECT_MEMBER(nvml::Attributes, gpu_slices, nvmlDeviceAttributes_t, gpuInstanceSliceCount);
  EXPECT_MEMBER(nvml::Attributes, compute_slices, nvmlDeviceAttributes_t,
                computeInstanceSliceCount);
  EXPECT_MEMBER(nvml::Attributes, memory_mib, nvmlDeviceAttributes_t, memorySizeMB);
  EXPECT_MEMBER(nvml::FabricInfo, cluster_uuid, nvmlGpuFabricInfo_t, clusterUuid);
  EXPECT_MEMBER(nvml::FabricInfo, status, nvmlGpuFabricInfo_t, status);
  EXPECT_MEMBER(nvml::FabricInfo, clique_id, nvmlGpuFabricInfo_t, cliqueId);
  EXPECT_MEMBER(nvml::FabricInfo, state, nvmlGpuFabricInfo_t, state);
  EXPECT_EQ(nvml::MemoryV2{}.version, nvmlMemory_v2);
  EXPECT_EQ(nvml::kGraphicsClock, NVML_CLOCK_GRAPHICS);
  EXPECT_EQ(nvml::kMemoryClock, NVML_CLOCK_MEM);
  EXPECT_EQ(nvml::kDieTemperature, NVML_TEMPERATURE_GPU);
  EXPECT_EQ(nvml::kCorrected, NVML_MEMORY_ERROR_TYPE_CORRECTED);
  EXPECT_EQ(nvml::kUncorrected, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
  EXPECT_EQ(nvml::kVolatile, NVML_VOLATILE_ECC);
  EXPECT_EQ(nvml::kRemoteSwitch, NVML_NVLINK_DEVICE_TYPE_SWITCH);
  EXPECT_EQ(nvml::kFabricStates[NVML_GPU_FABRIC_STATE_COMPLETED], "completed");
  EXPECT_EQ(nvml::kNotSupported, NVML_ERROR_NOT_SUPPORTED);
  EXPECT_EQ(nvml::kNoPermission, NVML_ERROR_NO_PERMISSION);
  EXPECT_EQ(nvml::kDriverNotLoaded, NVML_ERROR_DRIVER_NOT_LOADED);
  EXPECT_EQ(nvml::kUnknownError, NVML_ERROR_UNKNOWN);
  EXPECT_EQ(nvml::kGpuIsLost, NVML_ERROR_GPU_IS_LOST);
  EXPECT_EQ(nvml::kVersionMismatch, NVML_ERROR_LIB_RM_VERSION_MISMATCH);
  EXPECT_EQ(nvml::kComputeModes[NVML_COMPUTEMODE_DEFAULT], "default");
  EXPECT_EQ(nvml::kComputeModes[NVML_COMPUTEMODE_PROHIBITED], "prohibited");
  EXPECT_EQ(nvml::kComputeModes[NVML_COMPUTEMODE_EXCLUSIVE_PROCESS], "exclusive_process");
  EXPECT_EQ(nvml::kVirtualizationModes[NVML_GPU_VIRTUALIZATION_MODE_PASSTHROUGH], "passthrough");
  EXPECT_EQ(nvml::kVirtualizationModes[NVML_GPU_VIRTUALIZATION_MODE_VGPU], "vgpu");
  EXPECT_EQ(nvml::kVirtualizationModes[NVML_GPU_VIRTUALIZATION_MODE_HOST_VGPU], "vgpu_host");
  EXPECT_EQ(nvml::kFabricStates[NVML_GPU_FABRIC_STATE_NOT_STARTED], "not_started");
  EXPECT_EQ(nvml::kFabricStates[NVML_GPU_FABRIC_STATE_IN_PROGRESS], "in_progress");
}

}  // namespace
}  // namespace gpuinv

#else

TEST(Abi, MatchesTheHeaders) {
  ASSERT_EQ(std::getenv("GPUINV_REQUIRE_TOOLS"), nullptr) << "cuda.h and nvml.h were not found";
  GTEST_SKIP() << "needs cuda.h and nvml.h";
}

#endif
