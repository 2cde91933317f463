#pragma once

// The opencl source: what the loader, or one ICD by itself, says of its platforms and devices.

#include "inventory/field.h"
#include "scan/source.h"
#include "sources/tester.h"

namespace gpuinv {

struct OpenClPlatformReport {
  OpenClPlatform platform;
  std::vector<OpenClView> devices;
};

void fields(Is<OpenClPlatformReport> auto& report, auto&& field) {
  field("platform", report.platform);
  field("devices", report.devices);
}

struct OpenClReport {
  std::vector<OpenClPlatformReport> platforms;
  std::vector<std::string> icds_without_platform;
};

void fields(Is<OpenClReport> auto& report, auto&& field) {
  field("platforms", report.platforms);
  field("icds_without_platform", report.icds_without_platform);
}

void merge_opencl(const Capture& capture, Draft& draft);
extern const HealthRule kIcdRule;

Source opencl_source();

// Tests a device through its own ICD, so that no other vendor's driver is started.
extern const BackEnd kOpenClBackEnd;

}  // namespace gpuinv
