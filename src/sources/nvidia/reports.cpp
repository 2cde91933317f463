#include "sources/nvidia/reports.h"

#include "base/find.h"
#include "sources/nvidia/nvml_abi.h"

namespace gpuinv {

void note_error(DriverFault error, NvmlGpu& report) {
  using enum RecoveryAction;
  std::optional<RecoveryAction>& action = report.device.nvidia->recovery_action;
  if (error.code != nvml::kNeedsReset) {
    report.fault = std::move(error);
  } else if (action != reboot) {
    action = reset;
  }
}

OptionalText as_serial(const OptionalText& text) {
  return text && text->find_first_not_of('0') != std::string::npos ? text : std::nullopt;
}

std::optional<int> as_heat_limit(std::optional<int> celsius) {
  return celsius > kBelowEveryLimit && celsius < 200 ? celsius : std::nullopt;
}

void take_minor_number(std::optional<int> number, Device& device) {
  device.nvidia->minor_number = number;
  if (number) device.device_files = {fmt::format("/dev/nvidia{}", *number)};
}

void take_pci_ids(unsigned own, std::optional<unsigned> subsystem, Pci& pci) {
  const auto half = [](unsigned both, int shift) {
    return fmt::format("{:04x}", both >> shift & 0xffff);
  };
  pci.vendor_id = half(own, 0);
  pci.device_id = half(own, 16);
  if (!subsystem) return;
  pci.subsystem_vendor_id = half(*subsystem, 0);
  pci.subsystem_device_id = half(*subsystem, 16);
}

void take_fabric(const FabricAnswer& answer, Nvidia& nvidia) {
  // With whether the driver sums it up as "unhealthy" rather than "limited capacity".
  constexpr std::pair<std::string_view, bool> kFaults[] = {
      {"bandwidth_degraded", false},     {"route_recovering", false},
      {"route_unhealthy", true},         {"access_timeout_recovering", true},
      {"configuration_incorrect", true}, {"partition_not_assigned", true}};
  const bool has_ended = answer.state == "completed";
  nvidia.fabric_state = has_ended && answer.has_failed ? "failed" : answer.state;
  if (!has_ended || answer.has_failed) return;
  nvidia.fabric_clique_id = answer.clique_id;
  if (answer.clique_id && answer.cluster_uuid.find_first_not_of("0-") != std::string::npos)
    nvidia.fabric_clique = fmt::format("{}.{}", answer.cluster_uuid, *answer.clique_id);
  bool is_unhealthy = false;
  for (std::size_t at = 0; at < answer.faults.size(); ++at) {
    if (!answer.faults[at]) continue;
    nvidia.fabric_faults.emplace_back(kFaults[at].first);
    is_unhealthy = is_unhealthy || kFaults[at].second;
  }
  if (contains(nvml::kFabricHealths, answer.summary)) nvidia.fabric_health = answer.summary;
  // Drivers before 580 give no summary, so it is made as the later ones make theirs.
  if (!nvidia.fabric_faults.empty())
    fill(nvidia.fabric_health, is_unhealthy ? "unhealthy" : "limited_capacity");
}

}  // namespace gpuinv
