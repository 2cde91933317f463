#pragma once

// The part of NVML's ABI that gpuinv calls. tests/probe/abi_test.cpp holds it against nvml.h.
// NVML's enums are unsigned here.

#include "scan/library.h"

namespace gpuinv::nvml {

using Handle = struct OpaqueDevice*;

struct PciInfo {
  char bus_id_legacy[16];
  unsigned domain;
  unsigned bus;
  unsigned device;
  unsigned device_and_vendor_id;
  unsigned subsystem_and_vendor_id;
  char bus_id[32];
};

struct Memory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

// Here `used` leaves out what the driver reserves.
struct MemoryV2 {
  unsigned version = sizeof(MemoryV2) | 2U << 24;
  unsigned long long total;
  unsigned long long reserved;
  unsigned long long free;
  unsigned long long used;
};

struct Attributes {
  unsigned multiprocessors;
  unsigned copy_engines;
  unsigned decoders;
  unsigned encoders;
  unsigned jpeg_engines;
  unsigned optical_flow_engines;
  unsigned gpu_slices;
  unsigned compute_slices;
  unsigned long long memory_mib;
};

struct FabricInfo {
  unsigned char cluster_uuid[16];
  int status;
  unsigned clique_id;
  unsigned char state;
};

struct FabricInfoV2 {
  unsigned version = sizeof(FabricInfoV2) | 2U << 24;
  unsigned char cluster_uuid[16];
  int status;
  unsigned clique_id;
  unsigned char state;
  unsigned health_mask;
};

struct FabricInfoV3 {
  unsigned version = sizeof(FabricInfoV3) | 3U << 24;
  unsigned char cluster_uuid[16];
  int status;
  unsigned clique_id;
  unsigned char state;
  unsigned health_mask;
  unsigned char health_summary;
};

struct PlatformInfo {
  unsigned version = sizeof(PlatformInfo) | 2U << 24;
  unsigned char fabric_guid[16];
  char chassis_serial[16];
  unsigned char slot;
  unsigned char tray;
  unsigned char host;
  unsigned char peer_type;
  unsigned char module;
};

struct SramStatus {
  unsigned version = sizeof(SramStatus) | 1U << 24;
  unsigned long long counts[11];
  unsigned threshold_exceeded;
};

struct RepairStatus {
  unsigned version = sizeof(RepairStatus) | 1U << 24;
  unsigned channel_pending;
  unsigned tpc_pending;
};

struct SpareRows {
  unsigned banks_with_some[4];
  unsigned banks_with_none;
};

struct Utilization {
  unsigned gpu;
  unsigned memory;
};

struct LicensedFeature {
  unsigned code;
  unsigned is_licensed;
  char texts[2][128];
  unsigned is_enabled;
  unsigned expiry[4];
};

struct LicensedFeatures {
  int is_supported;
  unsigned count;
  LicensedFeature features[3];
};

struct ProcessInfo {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct FieldValue {
  unsigned id;
  unsigned scope;
  long long timestamp;
  long long latency;
  unsigned type;
  int code;
  unsigned long long value;  // A union of the types.
};

// The errors that gpuinv tells apart.
inline constexpr int kNotSupported = 3;
inline constexpr int kNoPermission = 4;
inline constexpr int kDriverNotLoaded = 9;
inline constexpr int kCorruptInforom = 14;
inline constexpr int kGpuIsLost = 15;
inline constexpr int kNeedsReset = 16;
inline constexpr int kVersionMismatch = 18;
inline constexpr int kUnknownError = 999;

inline constexpr unsigned kUnsignedIntValue = 1;
inline constexpr unsigned kUnsignedLongValue = 2;
inline constexpr unsigned kUnsignedLongLongValue = 3;
inline constexpr unsigned kGraphicsClock = 0;
inline constexpr unsigned kMemoryClock = 2;
inline constexpr unsigned kDieTemperature = 0;
inline constexpr unsigned kCorrected = 0;
inline constexpr unsigned kUncorrected = 1;
inline constexpr unsigned kVolatile = 0;
inline constexpr unsigned kAggregate = 1;
inline constexpr unsigned kShutdownHeat = 0;
inline constexpr unsigned kSlowdownHeat = 1;
inline constexpr unsigned kMostMemoryHeat = 2;
inline constexpr unsigned kMostOperatingHeat = 3;
inline constexpr unsigned kRemoteSwitch = 2;

// Ids for kFieldValues.
inline constexpr unsigned kPagesRetiredForCorrected = 29;
inline constexpr unsigned kPagesRetiredForUncorrected = 30;
inline constexpr unsigned kMemoryTemperature = 82;
inline constexpr unsigned kPcieReplays = 94;
inline constexpr unsigned kLinkReplays = 161;  // Up to NVLink 4.
inline constexpr unsigned kLinkRecoveries = 162;
inline constexpr unsigned kLink5Recoveries = 215;
inline constexpr unsigned kResetRequired = 226;  // Before driver 565.
inline constexpr unsigned kDrainAndReset = 227;
inline constexpr unsigned kRecoveryAction = 230;

// In the order of the enums' values.
inline constexpr std::string_view kComputeModes[] = {"default", "exclusive_thread", "prohibited",
                                                     "exclusive_process"};
inline constexpr std::string_view kVirtualizationModes[] = {"none", "passthrough", "vgpu",
                                                            "vgpu_host", "vgpu_host"};
inline constexpr std::string_view kFabricStates[] = {"", "not_started", "in_progress", "completed"};
inline constexpr std::string_view kFabricHealths[] = {"", "healthy", "unhealthy",
                                                      "limited_capacity"};

using TextQuery = Symbol<int(Handle, char*, unsigned)>;
using NumberQuery = Symbol<int(Handle, unsigned*)>;
using IndexedQuery = Symbol<int(Handle, unsigned, unsigned*)>;
using ModeQuery = Symbol<int(Handle, unsigned*, unsigned*)>;
using ProcessQuery = Symbol<int(Handle, unsigned*, ProcessInfo*)>;

inline constexpr Symbol<int()> kInit{"nvmlInit_v2"};
inline constexpr Symbol<const char*(int)> kErrorString{"nvmlErrorString"};
inline constexpr Symbol<int(char*, unsigned)> kDriverVersion{"nvmlSystemGetDriverVersion"};
inline constexpr Symbol<int(int*)> kCudaVersion{"nvmlSystemGetCudaDriverVersion"};
inline constexpr Symbol<int(unsigned*)> kCount{"nvmlDeviceGetCount_v2"};
inline constexpr Symbol<int(unsigned, Handle*)> kHandleByIndex{"nvmlDeviceGetHandleByIndex_v2"};
inline constexpr Symbol<int(const char*, Handle*)> kHandleByAddress{
    "nvmlDeviceGetHandleByPciBusId_v2"};
inline constexpr TextQuery kName{"nvmlDeviceGetName"};
inline constexpr TextQuery kUuid{"nvmlDeviceGetUUID"};
inline constexpr TextQuery kSerial{"nvmlDeviceGetSerial"};
inline constexpr TextQuery kPartNumber{"nvmlDeviceGetBoardPartNumber"};
inline constexpr TextQuery kVbios{"nvmlDeviceGetVbiosVersion"};
inline constexpr NumberQuery kMinorNumber{"nvmlDeviceGetMinorNumber"};
inline constexpr NumberQuery kModuleId{"nvmlDeviceGetModuleId"};
inline constexpr NumberQuery kCores{"nvmlDeviceGetNumGpuCores"};
inline constexpr NumberQuery kComputeMode{"nvmlDeviceGetComputeMode"};
inline constexpr NumberQuery kPersistenceMode{"nvmlDeviceGetPersistenceMode"};
inline constexpr NumberQuery kVirtualizationMode{"nvmlDeviceGetVirtualizationMode"};
inline constexpr NumberQuery kPowerLimit{"nvmlDeviceGetEnforcedPowerLimit"};
inline constexpr NumberQuery kPowerUsage{"nvmlDeviceGetPowerUsage"};
inline constexpr NumberQuery kFanSpeed{"nvmlDeviceGetFanSpeed"};
inline constexpr NumberQuery kLinkWidth{"nvmlDeviceGetCurrPcieLinkWidth"};
inline constexpr NumberQuery kMaxLinkWidth{"nvmlDeviceGetMaxPcieLinkWidth"};
inline constexpr NumberQuery kLinkGeneration{"nvmlDeviceGetCurrPcieLinkGeneration"};
inline constexpr NumberQuery kCardGeneration{"nvmlDeviceGetGpuMaxPcieLinkGeneration"};
inline constexpr NumberQuery kRetirementPending{"nvmlDeviceGetRetiredPagesPendingStatus"};
inline constexpr NumberQuery kMigSlots{"nvmlDeviceGetMaxMigDeviceCount"};
inline constexpr NumberQuery kGpuInstance{"nvmlDeviceGetGpuInstanceId"};
inline constexpr NumberQuery kComputeInstance{"nvmlDeviceGetComputeInstanceId"};
inline constexpr IndexedQuery kClock{"nvmlDeviceGetClockInfo"};
inline constexpr IndexedQuery kMaxClock{"nvmlDeviceGetMaxClockInfo"};
inline constexpr IndexedQuery kTemperature{"nvmlDeviceGetTemperature"};
inline constexpr IndexedQuery kNvLinkState{"nvmlDeviceGetNvLinkState"};
inline constexpr IndexedQuery kNvLinkRemoteType{"nvmlDeviceGetNvLinkRemoteDeviceType"};
inline constexpr ModeQuery kEccMode{"nvmlDeviceGetEccMode"};
inline constexpr ModeQuery kMigMode{"nvmlDeviceGetMigMode"};
inline constexpr Symbol<int(Handle, PciInfo*)> kPciInfo{"nvmlDeviceGetPciInfo_v3"};
inline constexpr Symbol<int(Handle, Memory*)> kMemory{"nvmlDeviceGetMemoryInfo"};
inline constexpr Symbol<int(Handle, MemoryV2*)> kMemoryV2{"nvmlDeviceGetMemoryInfo_v2"};
inline constexpr Symbol<int(Handle, Attributes*)> kAttributes{"nvmlDeviceGetAttributes_v2"};
inline constexpr Symbol<int(Handle, FabricInfo*)> kFabricInfo{"nvmlDeviceGetGpuFabricInfo"};
inline constexpr Symbol<int(Handle, int, FieldValue*)> kFieldValues{"nvmlDeviceGetFieldValues"};
inline constexpr Symbol<int(Handle, int*, int*)> kCapability{"nvmlDeviceGetCudaComputeCapability"};
inline constexpr Symbol<int(Handle, unsigned, Handle*)> kMigHandle{
    "nvmlDeviceGetMigDeviceHandleByIndex"};
inline constexpr Symbol<int(Handle, unsigned, PciInfo*)> kNvLinkRemote{
    "nvmlDeviceGetNvLinkRemotePciInfo_v2"};
inline constexpr Symbol<int(Handle, unsigned, unsigned, unsigned long long*)> kEccErrors{
    "nvmlDeviceGetTotalEccErrors"};
inline constexpr Symbol<int(Handle, unsigned*, unsigned*, unsigned*, unsigned*)> kRemappedRows{
    "nvmlDeviceGetRemappedRows"};
inline constexpr IndexedQuery kHeatLimit{"nvmlDeviceGetTemperatureThreshold"};
inline constexpr NumberQuery kUnrepairable{"nvmlDeviceGetUnrepairableMemoryFlag_v1"};
inline constexpr Symbol<int(Handle)> kValidateInforom{"nvmlDeviceValidateInforom"};
inline constexpr Symbol<int(Handle, FabricInfoV2*)> kFabricInfoV2{"nvmlDeviceGetGpuFabricInfoV"};
inline constexpr Symbol<int(Handle, FabricInfoV3*)> kFabricInfoV3{kFabricInfoV2.name};
inline constexpr Symbol<int(Handle, PlatformInfo*)> kPlatformInfo{"nvmlDeviceGetPlatformInfo"};
inline constexpr Symbol<int(Handle, SramStatus*)> kSramStatus{"nvmlDeviceGetSramEccErrorStatus"};
inline constexpr Symbol<int(Handle, RepairStatus*)> kRepairStatus{"nvmlDeviceGetRepairStatus"};
inline constexpr Symbol<int(Handle, SpareRows*)> kSpareRows{"nvmlDeviceGetRowRemapperHistogram"};
inline constexpr Symbol<int(Handle, Utilization*)> kUtilization{"nvmlDeviceGetUtilizationRates"};
inline constexpr Symbol<int(Handle, LicensedFeatures*)> kLicences{
    "nvmlDeviceGetGridLicensableFeatures_v4"};
inline constexpr Symbol<int(Handle, unsigned long long*)> kClockEvents{
    "nvmlDeviceGetCurrentClocksEventReasons"};
inline constexpr Symbol<int(Handle, unsigned long long*)> kThrottleReasons{
    // Before driver 535.
    "nvmlDeviceGetCurrentClocksThrottleReasons"};

// Version 2 comes first: the early drivers of 535 gave version 3 a longer struct.
inline constexpr ProcessQuery kProcessQueries[][2] = {
    {{"nvmlDeviceGetComputeRunningProcesses_v2"}, {"nvmlDeviceGetComputeRunningProcesses_v3"}},
    {{"nvmlDeviceGetGraphicsRunningProcesses_v2"}, {"nvmlDeviceGetGraphicsRunningProcesses_v3"}},
    {{"nvmlDeviceGetMPSComputeRunningProcesses_v2"},
     {"nvmlDeviceGetMPSComputeRunningProcesses_v3"}},
};

}  // namespace gpuinv::nvml
