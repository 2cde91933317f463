#include "inventory/finding_kinds.h"

#include <fmt/core.h>

#include "base/find.h"
#include "base/text.h"

namespace gpuinv {
namespace {

// Within a severity, causes stand before their effects: the first finding is the drain reason.
constexpr FindingKind kFindingKinds[] = {
    {"device_lost", Severity::critical,
     "Look for Xid errors in the kernel log, then reboot. If it returns, reseat or replace the "
     "card."},
    {"device_not_responding", Severity::critical,
     "Power-cycle the node and check the card's power cables. If it returns, replace the card."},
    {"row_remap_failed", Severity::critical,
     "The memory cannot be repaired. Run NVIDIA's field diagnostic and replace the card."},
    {"uncorrected_errors", Severity::critical,
     "Drain the node, reset the GPU and test its memory. A reboot clears the count, not the "
     "fault."},
    {"device_unclaimed", Severity::critical,
     "Install or load the vendor's driver, and read the kernel log for why it left the card."},
    {"device_unlisted", Severity::critical,
     "Read the kernel log for why the driver could not start the card, then reboot."},
    {"device_missing", Severity::critical,
     "Power-cycle the node and reseat the card. If the change was meant, save a new inventory."},
    {"too_few_gpus", Severity::critical,
     "Compare lspci with a sibling node, power-cycle, and reseat the missing card."},
    {"driver_mismatch", Severity::critical,
     "Reboot, or reload the nvidia modules, so that they match the installed libraries."},
    {"probe_hung", Severity::critical,
     "Look for Xid errors and blocked tasks in the kernel log. A hung driver needs a reboot."},
    {"probe_crashed", Severity::critical, "Reinstall the driver and its libraries."},
    {"driver_unreachable", Severity::critical,
     "Run nvidia-smi or rocm-smi as root. If that works, this user or service lacks the device "
     "files."},
    {"cuda_unusable", Severity::critical,
     "Check that libcuda.so.1 is the driver's own and that the nvidia-uvm module is loaded."},
    {"management_missing", Severity::warning,
     "Install the driver's libnvidia-ml.so.1, or for AMD use a kernel with KFD."},
    {"scan_incomplete", Severity::warning,
     "Read the kernel log for a device or file system that blocks reads of /sys and /proc."},
    {"pcie_link_narrow", Severity::warning, "Reseat the card and its riser."},
    {"nvlink_down", Severity::warning,
     "Check nvidia-smi nvlink -s, then reset the GPUs. If it returns, reseat the bridge or board."},
    {"row_remap_pending", Severity::warning, "Reset the GPU or reboot when no job runs."},
    {"page_retirement_pending", Severity::warning, "Reset the GPU or reboot when no job runs."},
    {"ecc_change_pending", Severity::warning, "Reboot to apply it, or undo it with nvidia-smi -e."},
    {"mig_change_pending", Severity::warning,
     "Stop the GPU's clients and reset it, or undo it with nvidia-smi -mig."},
    {"mig_without_instances", Severity::warning,
     "Create instances with nvidia-smi mig -cgi PROFILE -C, or turn MIG off."},
    {"opencl_icd_broken", Severity::warning,
     "Repair its package, or remove its file from /etc/OpenCL/vendors."},
    {"vbios_differs", Severity::warning, "Update the firmware so that all cards of a model match."},
    {"ecc_differs", Severity::warning, "Give all cards of a model one ECC mode, then reboot."},
    {"memory_differs", Severity::warning, "Check that it is the part that was ordered."},
    {"other_driver", Severity::info,
     "To compute on it on this host, bind it to its vendor's driver."},
    {"device_hidden", Severity::info, "Run gpuinv outside the container or job to see all of it."},
    {"device_asleep", Severity::info, "Pass --wake to wake it and ask its driver."},
    {"persistence_off", Severity::info,
     "Enable nvidia-persistenced, so that jobs and scans need not start the GPU each time."},
};

}  // namespace

std::span<const FindingKind> finding_kinds() { return kFindingKinds; }

OptionalText why_not_a_finding_code(std::string_view code) {
  if (find_by(kFindingKinds, &FindingKind::code, code) != nullptr) return std::nullopt;
  std::vector<std::string> codes;
  for (const FindingKind& kind : kFindingKinds) codes.emplace_back(kind.code);
  return fmt::format("'{}' is no finding's code; they are {}", one_line(code), join(codes, ", "));
}

}  // namespace gpuinv
