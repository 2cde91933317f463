#pragma once

// How to find a driver's platforms and devices, and ask about them.

#include <CL/cl_icd.h>

#include "inventory/opencl_properties.h"
#include "scan/library.h"

namespace gpuinv {

// cl_khr_icd: every object starts with a pointer to its ICD's functions.
const cl_icd_dispatch& table_of(cl_platform_id platform);

// Both throw ProbeStop. The second needs no loader.
using GetPlatforms = cl_int(cl_uint, cl_platform_id*, cl_uint*);
std::vector<cl_platform_id> platforms_of(GetPlatforms* get_platforms, const char* call);
std::vector<cl_platform_id> platforms_of_icd(const Library& icd);

OpenClPlatform query_platform(const cl_icd_dispatch& api, cl_platform_id id);

std::vector<cl_device_id> devices_of(const cl_icd_dispatch& api, cl_platform_id platform,
                                     cl_device_type type);
std::vector<cl_device_id> all_devices_of(const cl_icd_dispatch& api, cl_platform_id platform);

// Core properties are always there, null if unknown; an extension's only where it applies.
OpenClProperties query_device(const cl_icd_dispatch& api, cl_device_id id);

// What a driver's bytes for a property mean. Bytes of the wrong size are unknown.
OpenClValue decode_opencl_bytes(OpenClShape shape, std::span<const OpenClName> names,
                                std::string_view bytes);

}  // namespace gpuinv
