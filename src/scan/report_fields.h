#pragma once

// The capture format. Add fields freely, but keep the meaning of those that are here.

#include "inventory/inventory_fields.h"
#include "scan/reports.h"

namespace gpuinv {

void fields(Is<HostReport> auto& report, auto&& field) {
  field("node", report.node);
  field("rocm", report.rocm);
}

void fields(Is<PciFunction> auto& function, auto&& field) {
  field("device", function.device);
  field("role", function.role);
  field("database_name", function.database_name);
  field("asleep", function.asleep);
  field("responding", function.responding);
  field("access", function.access);
  field("physical_function", function.physical_function);
}

void fields(Is<PciReport> auto& report, auto&& field) {
  field("functions", report.functions);
  field("nvidia_driver", report.nvidia_driver);
  field("amdgpu_driver", report.amdgpu_driver);
  field("nvidia_control", report.nvidia_control);
}

void fields(Is<KfdNode> auto& node, auto&& field) {
  field("id", node.id);
  field("denied", node.denied);
  field("properties", node.properties);
  field("memory_bytes", node.memory_bytes);
  field("xgmi_peers", node.xgmi_peers);
}

void fields(Is<KfdReport> auto& report, auto&& field) { field("gpus", report.gpus); }

void fields(Is<DriverFault> auto& fault, auto&& field) {
  field("code", fault.code);
  field("text", fault.text);
}

void fields(Is<NvmlGpu> auto& gpu, auto&& field) {
  field("device", gpu.device);
  field("fault", gpu.fault);
  field("memory_not_supported", gpu.memory_not_supported);
  field("nvlink_peers", gpu.nvlink_peers);
  field("nvlinks_to_switches", gpu.nvlinks_to_switches);
}

void fields(Is<NvmlReport> auto& report, auto&& field) {
  field("driver_version", report.driver_version);
  field("cuda_version", report.cuda_version);
  field("gpus", report.gpus);
}

void fields(Is<CudaGpu> auto& gpu, auto&& field) {
  field("cuda", gpu.cuda);
  field("uuid", gpu.uuid);
  field("instance_uuid", gpu.instance_uuid);
  field("address", gpu.address);
}

void fields(Is<CudaReport> auto& report, auto&& field) {
  field("driver_version", report.driver_version);
  field("runtime_version", report.runtime_version);
  field("gpus", report.gpus);
}

void fields(Is<OpenClPlatformReport> auto& report, auto&& field) {
  field("platform", report.platform);
  field("devices", report.devices);
}

void fields(Is<OpenClReport> auto& report, auto&& field) {
  field("platforms", report.platforms);
  field("icds_without_platform", report.icds_without_platform);
}

template <class SomeAnswer>
concept IsAnswer = requires(SomeAnswer answer) {
  answer.probe, answer.report;
};

void fields(IsAnswer auto& answer, auto&& field) {
  field("probe", answer.probe);
  field("report", answer.report);
}

void fields(Is<Capture> auto& capture, auto&& field) {
  field("capture_version", capture.capture_version);
  field("report_id", capture.report_id);
  field("collected_at", capture.collected_at);
  field("hostname", capture.hostname);
  field("host", capture.host);
  field("pci", capture.pci);
  field("kfd", capture.kfd);
  field("nvml", capture.nvml);
  field("cuda", capture.cuda);
  field("cuda_by_uuid", capture.cuda_by_uuid);
  field("opencl", capture.opencl);
}

}  // namespace gpuinv
