#include "sources/amd/source.h"

#include <fmt/core.h>

#include <climits>

#include "base/find.h"
#include "inventory/queries.h"
#include "scan/asker.h"
#include "scan/sysfs.h"
#include "scan/vendor_values.h"
#include "sources/merge.h"

namespace gpuinv {
namespace {

using KfdProperties = decltype(KfdNode::properties);

// Lines of "KEY VALUE", all decimal.
KfdProperties parse_kfd_properties(std::string_view text) {
  KfdProperties properties;
  for (const std::string& line : split(text, "\n")) {
    const auto words = split(line, " ");
    if (words.size() != 2) continue;
    if (const auto value = parse_number<std::uint64_t>(words[1])) properties[words[0]] = *value;
  }
  return properties;
}

std::vector<KfdProperties> read_kfd_children(const Path& folder) {
  std::vector<KfdProperties> children;
  for (const int number : numbered_entries(folder, "")) {
    const Path file = folder / std::to_string(number) / "properties";
    children.push_back(parse_kfd_properties(read_bytes(file).value_or("")));
  }
  return children;
}

void read_memory_and_links(const Path& folder, KfdNode& node) {
  constexpr std::uint64_t kXgmiLink = 11;
  constexpr std::uint64_t kPublicVram = 1;
  constexpr std::uint64_t kPrivateVram = 2;
  constexpr std::uint64_t kImplausibleSize = std::uint64_t{1} << 50;
  for (KfdProperties& bank : read_kfd_children(folder / "mem_banks")) {
    if (bank["heap_type"] != kPublicVram && bank["heap_type"] != kPrivateVram) continue;
    if (bank["size_in_bytes"] == 0 || bank["size_in_bytes"] > kImplausibleSize) continue;
    node.memory_bytes = node.memory_bytes.value_or(0) + static_cast<Bytes>(bank["size_in_bytes"]);
    node.memory_bus_bits = positive<int>(bank["width"]);
    node.memory_clock_mhz = positive<int>(bank["mem_clk_max"]);
  }
  for (KfdProperties& link : read_kfd_children(folder / "io_links")) {
    if (link["type"] == kXgmiLink) node.xgmi_peers.push_back(static_cast<int>(link["node_to"]));
  }
}

// The instruction sets that only integrated GPUs have.
constexpr std::string_view kApuTargets[] = {"gfx902",  "gfx909",  "gfx90c",  "gfx1033",
                                            "gfx1035", "gfx1036", "gfx1103", "gfx1150",
                                            "gfx1151", "gfx1152", "gfx1153"};

// KFD writes 0 for what it does not know.
std::optional<std::uint64_t> kfd_value(const KfdNode& node, std::string_view key) {
  const auto found = node.properties.find(key);
  if (found == node.properties.end() || found->second == 0) return std::nullopt;
  return found->second;
}

std::optional<int> kfd_count(const KfdNode& node, std::string_view key) {
  constexpr std::uint64_t kImplausible = 1'000'000;
  const auto value = kfd_value(node, key);
  return value && *value < kImplausible ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

OptionalText kfd_id(const KfdNode& node, std::string_view key) {
  const auto value = kfd_value(node, key);
  return value ? OptionalText(fmt::format("{:016x}", *value)) : std::nullopt;
}

std::optional<int> compute_units_of(const KfdNode& node) {
  const auto simds = kfd_count(node, "simd_count");
  const auto simds_per_unit = kfd_count(node, "simd_per_cu");
  return simds && simds_per_unit ? std::optional(*simds / *simds_per_unit) : std::nullopt;
}

std::vector<std::string> render_files_of(const KfdNode& node) {
  const auto minor = kfd_count(node, "drm_render_minor");
  if (!minor) return {};
  return {fmt::format("/dev/dri/renderD{}", *minor)};
}

// A partition has its number in the function bits of its GPU's address, or above bit 27.
Record& record_of_node(const KfdNode& node, Records& records) {
  const auto location = kfd_value(node, "location_id").value_or(0);
  PciAddress address{static_cast<std::uint32_t>(kfd_value(node, "domain").value_or(0)),
                     static_cast<std::uint8_t>(location >> 8),
                     static_cast<std::uint8_t>(location >> 3 & 0x1f),
                     static_cast<std::uint8_t>(location & 7)};
  if (Record* exact = find_at(records, address)) return *exact;
  const PciAddress whole{address.domain, address.bus, address.device, 0};
  if (Record* parent = find_at(records, whole)) return *parent;
  return records.emplace_back(Record{{.vendor = "amd", .pci = Pci{.address = address}}});
}

// HBM2 moves two bits a clock on each line, and from the MI300 on HBM3 moves four. The factor of a
// Radeon's memory depends on its kind, which KFD does not tell.
std::optional<int> memory_gb_per_second(const KfdNode& node, const OptionalText& target) {
  const int factor = target == "gfx908" || target == "gfx90a"   ? 2
                     : target == "gfx942" || target == "gfx950" ? 4
                                                                : 0;
  const double speed =
      node.memory_bus_bits.value_or(0) / 8e3 * node.memory_clock_mhz.value_or(0) * factor;
  return speed >= 1 && speed < 1e6 ? std::optional(static_cast<int>(speed)) : std::nullopt;
}

using KfdNodes = std::vector<const KfdNode*>;

void describe_from_kfd(const KfdNodes& nodes, Device& device) {
  const KfdNode& first = *nodes.front();
  Amd& amd = made(device.amd);
  amd.kfd_node = first.id;
  amd.hive_id = kfd_id(first, "hive_id");
  amd.wavefront_size = kfd_count(first, "wave_front_size");
  fill(amd.unique_id, kfd_id(first, "unique_id"));
  fill(amd.render_minor, kfd_count(first, "drm_render_minor"));
  if (const auto target = kfd_count(first, "gfx_target_version")) {
    amd.gfx_target =
        fmt::format("gfx{}{:x}{:x}", *target / 10000, *target / 100 % 100, *target % 100);
  }
  device.architecture = amd.gfx_target;
  device.max_clock_mhz = kfd_count(first, "max_engine_clk_fcompute");
  device.max_memory_clock_mhz = first.memory_clock_mhz;
  fill(amd.memory_gb_per_second, memory_gb_per_second(first, amd.gfx_target));
  if (device.device_files.empty()) device.device_files = render_files_of(first);
  if (kfd_value(first, "cpu_cores_count") || contains(kApuTargets, amd.gfx_target)) {
    device.integrated = device.memory_shared_with_host = true;
    // sysfs gives only what the BIOS has set aside, and KFD what jobs can use.
    device.memory_bytes = std::max(device.memory_bytes, first.memory_bytes);
  }
  // An MI300A's HBM is the host's only memory, though KFD gives its nodes no CPU cores.
  if (device.pci->device_id == "74a0") device.memory_shared_with_host = true;
  if (nodes.size() == 1 && amd.compute_partition.value_or("SPX") == "SPX") {
    device.compute_units = compute_units_of(first);
    fill(device.memory_bytes, first.memory_bytes);
    return;
  }
  for (const KfdNode* node : nodes) {
    const Partition& partition = device.partitions.emplace_back(Partition{
        .id = fmt::format("pci-{}-xcp{}", to_string(device.pci->address), device.partitions.size()),
        .kind = PartitionKind::amd,
        .profile = amd.compute_partition,
        .memory_bytes = node->memory_bytes,
        .compute_units = compute_units_of(*node),
        .device_files = render_files_of(*node)});
    if (partition.compute_units && device.compute_units < INT_MAX / 2) {
      device.compute_units = device.compute_units.value_or(0) + *partition.compute_units;
    }
  }
}

using NodesByGpu = std::map<Record*, KfdNodes>;

// Older kernels have 64 render nodes, so the last of eight MI300Xs goes without a partition.
bool lacks_partitions(const KfdNodes& nodes, const NodesByGpu& gpus) {
  return std::ranges::any_of(gpus, [&](const auto& other) {
    return other.second.size() > nodes.size() &&
           compute_units_of(*other.second.front()) == compute_units_of(*nodes.front());
  });
}

void join_kfd(const KfdReport& report, Records& records) {
  NodesByGpu gpus;
  std::map<int, PciAddress> addresses;
  for (const KfdNode& node : report.gpus) {
    if (node.denied) continue;
    Record& record = record_of_node(node, records);
    gpus[&record].push_back(&node);
    addresses[node.id] = record.device.pci->address;
  }
  const bool sees_all = std::ranges::none_of(report.gpus, &KfdNode::denied);
  for (const auto& [record, nodes] : gpus) {
    Device& device = record->device;
    record->managed = true;
    describe_from_kfd(nodes, device);
    // A job may be shown only some partitions, and their sum is not the GPU's.
    if (is_partitioned(device) && (!sees_all || lacks_partitions(nodes, gpus)))
      device.compute_units.reset();
    record->link_ends = {.kind = LinkKind::xgmi, .are_counted = false};
    for (const KfdNode* node : nodes) {
      for (const int peer : node->xgmi_peers) {
        if (addresses.contains(peer)) record->link_ends.peers.push_back(addresses[peer]);
      }
    }
  }
  for (Record& record : records)
    record.kept_from_us |= !sees_all && is_bound_to(record.device, "amdgpu");
}

void merge_kfd(const Capture& capture, Draft& draft) {
  if (const auto* report = capture.report<KfdReport>()) join_kfd(*report, draft.records);
  for (Record& record : draft.records) {
    Device& device = record.device;
    if (!device.amd) continue;
    Amd& amd = *device.amd;
    // ROCm's spelling, which ROCR_VISIBLE_DEVICES takes.
    if (amd.unique_id) device.uuid = "GPU-" + *amd.unique_id;
    // A virtual function may not read its links' states, and then shows them all as down.
    const bool may_be_virtual =
        draft.inventory.node.virtual_machine == true || device.virtualization == "virtual_function";
    if (may_be_virtual && amd.xgmi_links_up == 0)
      amd.xgmi_links_up = amd.xgmi_links_down = std::nullopt;
  }
}

}  // namespace

void probe_kfd(Progress<KfdReport>& progress, const ProbeContext& context) {
  const Path nodes = context.sysroot / "sys/class/kfd/kfd/topology/nodes";
  if (!is_there(nodes)) throw ProbeStop(ProbeStatus::absent, "there is no /sys/class/kfd");
  for (const int id : numbered_entries(nodes, "")) {
    const Path folder = nodes / std::to_string(id);
    announce(fmt::format("reading KFD node {}", id));
    KfdNode node{.id = id};
    try {
      node.properties = parse_kfd_properties(read_file(folder / "properties", kMiB));
    } catch (const FileError& error) {  // A device cgroup refuses the read.
      node.denied = error.error_number() == EPERM || error.error_number() == EACCES;
    }
    if (!node.denied && !kfd_value(node, "simd_count")) continue;  // A CPU's node has none.
    read_memory_and_links(folder, node);
    progress.append("/gpus", progress.report.gpus, std::move(node));
  }
}

Source kfd_source() {
  return {.name = kKfdProbe,
          .serves = need::kIdentity | need::kHealth | need::kProcesses,
          .ask = asked_by(probe_kfd),
          .merge = merge_kfd,
          .rules = {&kAmdRule},
          .circumstances = steady_part_of<KfdReport>};
}

}  // namespace gpuinv
