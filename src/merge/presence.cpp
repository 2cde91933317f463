#include <fmt/core.h>

#include "base/find.h"
#include "inventory/queries.h"
#include "inventory/vendor_codes.h"
#include "merge/records.h"

namespace gpuinv {
namespace {

struct Standing {
  Presence presence;
  OptionalText detail;
};

Standing from_nvml_fault(const DriverFault& fault) {
  const std::string detail = "NVML gave " + fault.text;
  if (fault.code == nvml::kGpuIsLost) return {Presence::lost, detail};
  return {fault.code == nvml::kNoPermission ? Presence::hidden : Presence::not_responding, detail};
}

// A job or container is kept from a GPU by a device cgroup, or by not being given its file.
bool is_kept_from(const Capture& capture, const Record& record) {
  const Access file = record.bus->access;
  const bool in_container = capture.host && capture.host->report.node.container == true;
  if (in_container && file != Access::granted) return true;
  if (is_bound_to(record.device, "amdgpu")) {
    return capture.kfd && std::ranges::any_of(capture.kfd->report.gpus, &KfdNode::denied);
  }
  const Access control = capture.pci->report.nvidia_control;
  return file == Access::denied || control == Access::denied ||
         (file == Access::missing && control == Access::granted);
}

// For a GPU that is bound to nvidia or amdgpu, and that NVML or KFD has not shown.
template <class Report>
Standing why_not_shown(const Capture& capture, const Record& record,
                       const std::optional<Answer<Report>>& answer, std::string_view source) {
  if (is_kept_from(capture, record))
    return {Presence::hidden, "this process may not open its device file"};
  if (!answer) return {Presence::unanswered, fmt::format("{} was not asked", source)};
  if (answer->probe.status != ProbeStatus::ok)
    return {Presence::unanswered, describe(answer->probe)};
  return {Presence::unlisted, fmt::format("it is bound to {}, but {} does not list it",
                                          *record.device.pci->driver, source)};
}

Standing judge(const Capture& capture, const Record& record) {
  const Device& device = record.device;
  if (record.nvml != nullptr && record.nvml->fault) return from_nvml_fault(*record.nvml->fault);
  if (record.nvml != nullptr || record.bus == nullptr) return {Presence::answering};
  if (record.bus->responding == false) {
    return {Presence::not_responding, "its PCI configuration space reads as all ones"};
  }
  const OptionalText& driver = device.pci->driver;
  const bool computes = record.in_cuda || !device.opencl.empty();
  if (!computes && driver && is_not_a_compute_driver(*driver)) {
    return {Presence::other_driver, "it is bound to " + *driver};
  }
  if (!computes && !driver && (device.vendor == "nvidia" || device.vendor == "amd")) {
    return {Presence::unclaimed, "it is on the bus, but no driver has claimed it"};
  }
  if (record.bus->asleep && driver) return {Presence::asleep, "it is runtime-suspended"};
  if (driver == "nvidia") return why_not_shown(capture, record, capture.nvml, "NVML");
  if (!record.kfd.empty()) return {Presence::answering};
  // KFD leaves out old cards, which OpenCL may still show.
  const bool kfd_broke = capture.kfd && has_broken(capture.kfd->probe);
  if (driver == "amdgpu" && (!computes || kfd_broke))
    return why_not_shown(capture, record, capture.kfd, "KFD");
  return {computes ? Presence::answering : Presence::bus_only};
}

}  // namespace

void judge_presence(const Capture& capture, Record& record) {
  Standing verdict = judge(capture, record);
  record.device.presence = verdict.presence;
  record.device.presence_detail = std::move(verdict.detail);
}

}  // namespace gpuinv
