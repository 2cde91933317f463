#pragma once

// The JSON names and descriptions of the fields in inventory.h and fault.h.

#include "inventory/device_fields.h"
#include "inventory/fault.h"
#include "inventory/field.h"
#include "inventory/inventory.h"

namespace gpuinv {

void fields(Is<AdapterPort> auto& port, auto&& field) {
  field("port", port.port, "Its number, from 1.");
  field("state", port.state,
        "active, down, or init or armed: the link is up and waits for the subnet manager. "
        "EFA always says active.");
  field("physical_state", port.physical_state, "Such as LinkUp, Polling or Disabled.", kMoves);
  field("link_layer", port.link_layer, "infiniband or ethernet.");
  field("gbps", port.gbps, "The link's rate in Gb/s; null while it is down.");
  field("netdev", port.netdev, "Its network interface.");
  field("netdev_up", port.netdev_up, "Whether that is up. RDMA on InfiniBand works without.");
  field("was_active", port.was_active, "Whether the node remembers it as active.");
  field("best_gbps", port.best_gbps, "The highest rate that the node remembers of it.");
  field("counters", port.counters,
        "Error counters, by the kernel's names. InfiniBand's stop at 255 or 65535.", kMoves);
  field("rises", port.rises, "What those have risen by within rise_minutes.", kMoves);
  field("rise_minutes", port.rise_minutes, "How far the node's memory of them reaches.", kMoves);
}

void fields(Is<Adapter> auto& adapter, auto&& field) {
  field("id", adapter.id,
        "adapter-GUID or adapter-SERIAL, which follow the card, else adapter-at-PLACE.",
        Rule{.max_length = 255, .secret = Secret::prose});
  // udev can name it after its GUID.
  field("name", adapter.name, "The kernel's name for it, such as mlx5_0.",
        Rule{.max_length = 255, .secret = Secret::prose});
  field("kind", adapter.kind, "infiniband, roce, iwarp, efa, omni_path or slingshot.");
  field("model", adapter.model, "Its name in pci.ids, else its driver's word.");
  field("board_id", adapter.board_id, "The board's type, to which firmware is made: its PSID.");
  field("firmware", adapter.firmware, "The version of its firmware.");
  field("guid", adapter.guid, "Its node GUID.", kSerialNumber);
  field("serial", adapter.serial, "The card's serial number. Most cards tell only root.",
        kSerialNumber);
  field("part_number", adapter.part_number, "The card's part number, likewise.");
  field("pci", adapter.pci, "Its place on the PCI bus.");
  field("pcie_generation", adapter.pcie_generation, "Its PCIe link's generation now.", kMoves);
  field("ports", adapter.ports, "Its ports. Most cards have an adapter for each.");
}

void fields(Is<MissingAdapter> auto& missing, auto&& field) {
  field("id", missing.id, "The id that it had.", kIdentifier);
  field("pci_address", missing.pci_address, "Where it was.");
  field("name", missing.name, "The name that it had.");
  field("on_bus", missing.on_bus, "Whether it is still there, with no RDMA device.");
}

void fields(Is<GpuProcess> auto& process, auto&& field) {
  field("pid", process.pid, "Its process id on the node.");
  field("name", process.name, "Its name, as the kernel keeps it.", kSerialNumber);
  field("user", process.user, "Whose it is, where it was still there to be asked.", kSerialNumber);
  field("job", process.job, "Its Slurm job, its HTCondor slot, or the UID of its pod.");
  field("scheduler", process.scheduler,
        "Which of those the job is: slurm, htcondor or kubernetes.");
}

void fields(Is<GpuUse> auto& use, auto&& field) {
  fields(use.process, field);
  field("memory_bytes", use.memory_bytes);
  field("partition", use.partition);
}

void fields(Is<Fault> auto& fault, auto&& field) {
  field("time", fault.time,
        "When it began, by the node's clock; null for a saved log without dates.");
  field("last_time", fault.last_time, "When it was last logged.");
  field("boot_id", fault.boot_id, "The boot in which it happened.");
  field("uptime_ms", fault.uptime_ms,
        "When it began, after that boot. Unlike time, it is the same in every report.");
  field("count", fault.count, "How many lines of the log are folded into it.");
  field("occurrences", fault.occurrences,
        "On how many separate occasions this card is known to have had it.");
  field("kind", fault.kind, "xid, sxid, aer, driver (a message without a code) or test.");
  field("code", fault.code, "The number of an Xid or SXid.");
  field("pci_address", fault.pci_address, "The GPU's address; for an SXid, the switch's.");
  field("component", fault.component,
        "What is at that address, if neither of those: a network adapter, or a PCIe port.");
  field("device", fault.device, "The id of the card that was there.", kProse);
  field("serial", fault.serial, "That card's serial number.", kSerialNumber);
  field("slot", fault.slot, "That card's slot.");
  field("severity", fault.severity, "How much it matters while it is active.");
  field("default_severity", fault.default_severity,
        "The severity that it would have, where faults.severity gives it another.");
  field("blame", fault.blame, "Whose fault it is: job, hardware, software or unknown.");
  field("action", fault.action, "What mends it: none, reset, reboot or replace.");
  field("active", fault.active, "False once a boot, a recovery or `gpuinv clear` has ended it.");
  field("recurring", fault.recurring,
        "Whether it is the third or a later one in 30 days, which no boot ends.");
  field("message", fault.message, "What it means, in plain words.");
  field("detail", fault.detail, "The driver's own words, the first time.", kProse);
  field("process", fault.process, "The process that it struck, where that is known.");
}

void fields(Is<CardIdentity> auto& card, auto&& field) {
  field("id", card.id, "The id that it had.", Rule{.secret = Secret::prose});
  field("pci_address", card.pci_address, "Where it was.");
  field("name", card.name, "Its model.");
  field("serial", card.serial, "Its serial number.", kSerialNumber);
  field("part_number", card.part_number, "Its part number.");
  field("slot", card.slot, "The slot that it was in.");
  field("last_seen", card.last_seen, "When the agent last saw it.", kMoves);
  field("location", card.location, "Its place in a rack.");
}

void fields(Is<Generator> auto& generator, auto&& field) {
  field("name", generator.name, "The program's name.");
  field("version", generator.version, "Its release.");
}

void fields(Is<Dmi> auto& dmi, auto&& field) {
  field("vendor", dmi.vendor, "The machine's maker.");
  field("product", dmi.product, "Its model; on boards without DMI, the device tree's.");
  field("serial", dmi.serial, "Its serial number, which only root can read.", kSerialNumber);
  field("board_vendor", dmi.board_vendor, "The main board's maker.");
  field("board", dmi.board, "The main board's model.");
  field("bios_version", dmi.bios_version, "The firmware's version.");
  field("bios_date", dmi.bios_date, "The firmware's date, as it gives it.");
}

void fields(Is<CpuPackage> auto& package, auto&& field) {
  field("cpus", package.cpus, "Its online CPUs, such as 0-55,112-167.");
  field("cores", package.cores, "Its online cores.");
}

void fields(Is<Cpu> auto& cpu, auto&& field) {
  field("model", cpu.model, "The processor's name.");
  field("sockets", cpu.sockets, "Sockets with an online CPU.");
  field("cores_per_socket", cpu.cores_per_socket, "Cores over sockets, rounded down.");
  field("threads_per_core", cpu.threads_per_core, "Threads over cores, rounded down.");
  field("threads", cpu.threads, "Online hardware threads.");
  field("efficiency_cores", cpu.efficiency_cores,
        "Of a hybrid Intel processor's cores, the small ones.");
  field("packages", cpu.packages, "The sockets, in the order of their lowest CPU.");
}

void fields(Is<NumaNode> auto& numa, auto&& field) {
  field("id", numa.id, "The kernel's number for it.");
  field("cpus", numa.cpus, "Its CPUs; null for a node of memory alone, such as a GH200's HBM.");
  field("memory_bytes", numa.memory_bytes, "Its memory.", kMovesByPages);
}

void fields(Is<Node> auto& node, auto&& field) {
  field("hostname", node.hostname, "The name by which the node is known.",
        Rule{.max_length = 255, .secret = Secret::host});
  field("os", node.os, "The distribution's name and release.");
  field("kernel", node.kernel, "The kernel's release.");
  field("architecture", node.architecture, "Such as x86_64 or aarch64.");
  field("boot_id", node.boot_id, "New at every boot. With uptime_ms it orders a node's reports.");
  field("uptime_ms", node.uptime_ms, "Time since boot.", kMoves);
  field("memory_bytes", node.memory_bytes, "The memory that the kernel manages (MemTotal).",
        kMovesByPages);
  field("virtual_machine", node.virtual_machine, "Whether it runs under a hypervisor.");
  field("container", node.container, "Whether the scan ran in a container that marks itself.");
  field("wsl", node.wsl, "Whether it is the Windows Subsystem for Linux.");
  field("dmi", node.dmi, "What the firmware says of the machine.");
  field("cpu", node.cpu, "The machine's processors, whatever the caller's cpuset.");
  field("numa_nodes", node.numa_nodes, "Its NUMA nodes.");
  field("labels", node.labels, "The site's labels, from the configuration file.");
  field("last_clique", node.last_clique,
        "Where no GPU shows an NVLink clique now, the last one that the agent saw here.");
}

void fields(Is<Software> auto& software, auto&& field) {
  field("nvidia_driver", software.nvidia_driver, "The version of NVIDIA's loaded kernel module.");
  field("nvml_library", software.nvml_library, "NVML's version, from its file's name.");
  field("cuda_driver", software.cuda_driver, "The newest CUDA that the driver supports.");
  field("cuda_runtime", software.cuda_runtime, "The version of libcudart, where one is installed.");
  field("amdgpu_driver", software.amdgpu_driver, "amdgpu's version; the kernel's own has none.");
  field("rocm", software.rocm, "The version of ROCm under /opt/rocm.");
  field("peer_memory", software.peer_memory,
        "Whether a peer-memory module for GPUDirect is loaded; null without adapters.");
}

void fields(Is<ServiceStatus> auto& service, auto&& field) {
  field("state", service.state, "in_service, drained, repairing or needs_person.");
  field("since", service.since, "When it came into that state: RFC 3339, in UTC.");
  field("reason", service.reason, "Why it is out of service.", Rule{.secret = Secret::prose});
  field("step", service.step,
        "How far a repair has come: evidence, reboot, settle, test or resume.");
  field("drain_withheld", service.drain_withheld,
        "Why it is kept in service although it has a critical finding.", kProse);
}

void fields(Is<Probe> auto& probe, auto&& field) {
  field("name", probe.name,
        "host, pci, rdma, kfd, nvml, cuda, opencl, kernel_log or history; also cuda:by-uuid and "
        "opencl:ICD_FILE.");
  field("status", probe.status,
        "ok, absent, failed, crashed, timeout, skipped, or unfinished: gpuinv was short of time, "
        "descriptors, memory or processes, which says nothing against the driver.");
  field("duration_ms", probe.duration_ms, "How long it ran.", kMoves);
  field("age_seconds", probe.age_seconds, "0, or how old its answer is where that was reused.",
        kMoves);
  field("detail", probe.detail, "Why it is not ok.", kProse);
  field("error_code", probe.error_code, "The vendor's code for why it could not start.",
        Rule{.may_be_negative = true});
  field("library", probe.library, "The file of the library that it loaded.",
        Rule{.secret = Secret::prose});
  field("diagnostics", probe.diagnostics, "The start of what the driver printed.", kProse);
  field("stopped_at", probe.stopped_at, "The device that it was asking when it hung or crashed.");
}

void fields(Is<OpenClPlatform> auto& platform, auto&& field) {
  field("name", platform.name, "CL_PLATFORM_NAME.");
  field("vendor", platform.vendor, "CL_PLATFORM_VENDOR.");
  field("version", platform.version, "CL_PLATFORM_VERSION.");
  field("profile", platform.profile, "FULL_PROFILE or EMBEDDED_PROFILE.");
  field("library", platform.library, "The file of the ICD that provides it.",
        Rule{.secret = Secret::prose});
  field("icd_suffix", platform.icd_suffix, "The suffix of its extension functions.");
  field("numeric_version", platform.numeric_version, "Such as 3.0.0.");
  field("host_timer_resolution_ns", platform.host_timer_resolution_ns,
        "The resolution of its host timer; 0 where it has none.");
  field("extensions", platform.extensions, "The extensions that all its devices have.");
  field("extensions_with_version", platform.extensions_with_version, "The same, as NAME:VERSION.");
}

void fields(Is<OtherPciDevice> auto& other, auto&& field) {
  field("address", other.address, "Its PCI address.");
  field("role", other.role,
        "bmc_video, emulated_video, nvswitch, nvswitch_bridge, wsl_adapter or lent_adapter.");
  field("name", other.name, "Its name in pci.ids.");
  field("vendor_id", other.vendor_id, "Four lower-case hex digits.");
  field("device_id", other.device_id, "Four lower-case hex digits.");
  field("driver", other.driver, "The kernel driver that is bound to it.");
}

void fields(Is<UnmatchedChip> auto& chip, auto&& field) {
  field("vendor", chip.vendor, "Its maker, as in devices.");
  field("device_file", chip.device_file, "Its file under /dev.");
  field("serial", chip.serial, "Its serial number.", kSerialNumber);
  field("uncorrected_errors", chip.uncorrected_errors, "Its uncorrected memory errors.", kMoves);
}

void fields(Is<Finding> auto& finding, auto&& field) {
  field("code", finding.code, "A stable name for this kind of finding.", kIdentifier);
  field("severity", finding.severity, "How much it matters.");
  field("device", finding.device,
        "The id of a device or of one that has gone, or null where it concerns the node.");
  field("message", finding.message, "What was seen.", kProse);
  field("advice", finding.advice, "What an admin does next.", kProse);
  field("effect", finding.effect,
        "What it does to its device: none, degrades, withholds (from jobs, unless it is ignored), "
        "fails or sets_aside.");
  field("blame", finding.blame, "Whose fault it is, where that is known: hardware or software.");
  field("adapter", finding.adapter, "The id of the adapter that it concerns; device is then null.");
  field(
      "basis", finding.basis,
      "For a critical finding: stated by the driver, the kernel or a test, or inferred by gpuinv.");
}

void fields(Is<Inventory> auto& inventory, auto&& field) {
  field("schema_version", inventory.schema_version,
        "MAJOR.MINOR. A minor version only adds fields; readers refuse another major.",
        Rule{.max_length = 8, .pattern = "^1\\.[0-9]{1,6}$"});
  field("generator", inventory.generator, "The program that wrote it.");
  field("report_id", inventory.report_id, "A random UUID, new for every scan.", kMovingIdentifier);
  field("collected_at", inventory.collected_at, "When, by the node's clock: RFC 3339, in UTC.",
        kMovingIdentifier);
  field("fingerprint", inventory.fingerprint,
        "Opaque. Equal in two reports of a node when only times, texts and readings differ.",
        kMovingIdentifier);
  field("node", inventory.node, "The machine.", kRequired);
  field("software", inventory.software, "The versions of its GPU software.");
  field("service", inventory.service,
        "Whether the scheduler gives it jobs; null where no scheduler has told.");
  field("probes", inventory.probes, "The sources that were asked, and how each fared.", kRequired);
  field("opencl_platforms", inventory.opencl_platforms, "Every platform, even without a device.");
  field("devices", inventory.devices,
        "One record for each physical device, by PCI address; those without one come last.",
        kRequired);
  field("unmatched_opencl_views", inventory.unmatched_opencl_views,
        "OpenCL devices that are one of several in devices, with nothing to tell which.");
  field("unmatched_chips", inventory.unmatched_chips,
        "What a driver says of accelerators in devices, without telling which is which.");
  field("adapters", inventory.adapters, "RDMA network adapters, by PCI address.");
  field("missing_adapters", inventory.missing_adapters,
        "Adapters that the node remembers in use, or that lack the driver which like cards have.");
  field("other_pci_devices", inventory.other_pci_devices,
        "What on the bus looks like a GPU or an adapter and is none.");
  field("findings", inventory.findings, "What needs attention, the most severe first.", kRequired);
  field("ignored_findings", inventory.ignored_findings, "Findings that the site has accepted.");
  field("faults", inventory.faults,
        "What has happened to the GPUs, the newest first. Repeats are folded.", kMoves);
  field("vanished_devices", inventory.vanished_devices,
        "Cards that the node remembers, and that are not there.");
  field("removed_cards", inventory.removed_cards,
        "GPUs and adapters that have gone and are not missed, as after `gpuinv clear`.");
}

}  // namespace gpuinv
