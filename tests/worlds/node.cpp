#include "worlds/node.h"

#include "base/find.h"
#include "sources/host/source.h"
#include "sources/kernel_log/kernel_log.h"
#include "sources/node_memory/recall.h"
#include "sources/nvidia/nvml_abi.h"
#include "sources/nvidia/reports.h"
#include "sources/pci/source.h"
#include "sources/survey.h"

namespace worlds {
namespace {

using namespace gpuinv;

constexpr const char* kDriver = "580.178.04";

std::string boot_id_of(const Machine& machine) {
  return fmt::format("boot-{}-{}", machine.number, machine.boot);
}

std::int64_t uptime_ms_at(Seconds time, const Machine& machine) {
  return 1000 * (time - machine.booted_at);
}

bool is_claimed(const Machine& machine, const std::optional<Gpu>& gpu) {
  return gpu && machine.has_driver && gpu->condition != Condition::unclaimed &&
         gpu->condition != Condition::vanished;
}

Answer ask_host(const Scan& scan) {
  const Machine& machine = scan.machine;
  return {{kHostProbe},
          HostReport{{.hostname = machine.hostname,
                      .boot_id = boot_id_of(machine),
                      .uptime_ms = uptime_ms_at(scan.time, machine),
                      .dmi = {.product = "Server", .serial = chassis_of(machine.number)}}}};
}

Answer ask_bus(const Machine& machine) {
  PciReport report;
  if (machine.has_driver) report.nvidia_driver = kDriver;
  for (int slot = 0; slot < std::ssize(machine.slots); ++slot) {
    const std::optional<Gpu>& gpu = machine.slots[slot];
    if (!gpu || gpu->condition == Condition::vanished) continue;
    Pci pci{.address = address_on(machine.first_bus + slot),
            .vendor_id = "10de",
            .device_id = "2330",
            .class_code = "030200"};
    if (is_claimed(machine, gpu)) pci.driver = "nvidia";
    if (machine.names_its_slots) pci.slot = std::to_string(slot + 1);
    report.functions.push_back(
        {.device = {.vendor = "nvidia", .pci = pci}, .database_name = "GH100"});
  }
  return {{kPciProbe}, report};
}

Answer ask_driver(const Machine& machine) {
  if (machine.is_paused) return {{kNvmlProbe, ProbeStatus::skipped}, NvmlReport{}};
  if (!machine.has_driver) {
    return {{.name = kNvmlProbe,
             .status = ProbeStatus::failed,
             .detail = "Driver Not Loaded",
             .error_code = 9},
            NvmlReport{}};
  }
  NvmlReport report{.driver_version = kDriver};
  for (int slot = 0; slot < std::ssize(machine.slots); ++slot) {
    const std::optional<Gpu>& gpu = machine.slots[slot];
    if (!is_claimed(machine, gpu)) continue;
    NvmlGpu& told = report.gpus.emplace_back();
    Device& device = told.device;
    device.pci = Pci{address_on(machine.first_bus + slot)};
    if (says_who_it_is(machine, *gpu)) device.uuid = uuid_of(gpu->number);
    if (!answers(machine, *gpu)) {
      told.fault = {nvml::kGpuIsLost, "GPU is lost"};
      continue;
    }
    device.name = "NVIDIA H100";
    device.serial = serial_of(gpu->number);
    device.vbios = vbios_of(gpu->number);
    device.nvidia = Nvidia{.index = slot, .minor_number = slot};
    device.readings.corrected_errors = gpu->corrected_errors;
  }
  return {{kNvmlProbe}, report};
}

// Like the real probe, it goes on from the faults that the agent has stored in this boot.
Answer read_log(const Machine& machine, const NodeMemory& memory) {
  KernelLogReport report{LogPosition{boot_id_of(machine)}};
  for (int slot = 0; slot < std::ssize(machine.slots); ++slot) {
    const std::optional<Gpu>& gpu = machine.slots[slot];
    if (!gpu || !gpu->logged_at) continue;
    const LogTime time{uptime_ms_at(*gpu->logged_at, machine), gpu->logged_at, *gpu->logged_at};
    const LoggedFault fresh{.fault = {.boot_id = boot_id_of(machine),
                                      .kind = FaultKind::xid,
                                      .code = 79,
                                      .pci_address = address_on(machine.first_bus + slot),
                                      .severity = Severity::critical,
                                      .blame = Blame::hardware,
                                      .action = Remedy::reboot,
                                      .message = "it has fallen off the bus"},
                            .first = time,
                            .last = time};
    const LoggedFault* stored = find_by(
        memory.faults, [](const LoggedFault& one) { return one.first.sequence; }, time.sequence);
    report.faults.push_back(stored != nullptr ? *stored : fresh);
  }
  return {{kKernelLogProbe}, report};
}

Answer read_memory(const Scan& scan, const NodeMemory& memory, const Marks& marks) {
  const Machine& machine = scan.machine;
  Probe probe{kHistoryProbe};
  if (machine.agent == Agent::none) probe.detail = "no agent keeps a memory here";
  return {probe, HistoryReport{.machine = {.hostname = machine.hostname, .product = "Server"},
                               .boot_id = boot_id_of(machine),
                               .uptime_ms = uptime_ms_at(scan.time, machine),
                               .memory = memory,
                               .marks = marks}};
}

// What `gpuinv clear ADDRESS` leaves.
Mark mark_for(int slot, const Machine& machine, const NodeMemory& memory) {
  Mark mark{.id = "cleared",
            .pci_address = address_on(machine.first_bus + slot),
            .boot_id = boot_id_of(machine)};
  for (const RememberedCard& card : memory.cards) {
    if (card.identity.pci_address == address_on(machine.first_bus + slot))
      mark.gone_cards.push_back(card.identity.id);
  }
  return mark;
}

}  // namespace

std::string uuid_of(int card) { return fmt::format("GPU-{:08}-0000-4000-8000-00000000cafe", card); }
std::string serial_of(int card) { return fmt::format("1650{:09}", card); }
std::string vbios_of(int card) { return fmt::format("96.00.{:02}", card); }
std::string chassis_of(int machine) { return fmt::format("CH7{}X", machine); }
PciAddress address_on(int bus) { return {.bus = static_cast<std::uint8_t>(bus)}; }
std::string text_of(Seconds time) { return format_time(Time(std::chrono::seconds(time))); }

Document Node::scan(const Scan& scan) {
  const Machine& machine = scan.machine;
  if (machine.agent == Agent::without_disk && memory_.log.boot_id != boot_id_of(machine))
    memory_ = {};
  if (marks_.size() < machine.cleared_slots.size())
    marks_.push_back(mark_for(machine.cleared_slots.back(), machine, memory_));
  const Capture capture{
      .report_id = fmt::format("report-{}", scan.time),
      .collected_at = text_of(scan.time),
      .answers = {ask_host(scan), ask_bus(machine), ask_driver(machine), read_log(machine, memory_),
                  read_memory(scan, memory_, marks_)}};
  Policy policy;
  if (machine.expects_gpus) policy.expect_gpus = static_cast<int>(machine.slots.size());
  Document document = survey(capture, {}, policy);
  if (machine.agent != Agent::none) memory_ = recall(capture, document.inventory);
  return document;
}

}  // namespace worlds
