#include <fmt/core.h>

#include <climits>

#include "base/find.h"
#include "merge/records.h"

namespace gpuinv {
namespace {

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
Record& record_for(const KfdNode& node, Records& records) {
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

void describe_from_kfd(Record& record) {
  Device& device = record.device;
  const KfdNode& first = *record.kfd.front();
  Amd& amd = device.amd ? *device.amd : device.amd.emplace();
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
  if (device.device_files.empty()) device.device_files = render_files_of(first);
  if (kfd_value(first, "cpu_cores_count") || contains(kApuTargets, amd.gfx_target)) {
    device.integrated = device.memory_shared_with_host = true;
  }
  if (record.kfd.size() == 1 && amd.compute_partition.value_or("SPX") == "SPX") {
    device.compute_units = compute_units_of(first);
    fill(device.memory_bytes, first.memory_bytes);
    return;
  }
  for (const KfdNode* node : record.kfd) {
    const Partition& partition = device.partitions.emplace_back(Partition{
        .id = fmt::format("pci-{}-xcp{}", to_string(device.pci->address), device.partitions.size()),
        .kind = "amd",
        .profile = amd.compute_partition,
        .memory_bytes = node->memory_bytes,
        .compute_units = compute_units_of(*node),
        .device_files = render_files_of(*node)});
    if (partition.compute_units && device.compute_units < INT_MAX / 2) {
      device.compute_units = device.compute_units.value_or(0) + *partition.compute_units;
    }
  }
}

// Older kernels have 64 render nodes, so the last of eight MI300Xs goes without a partition.
bool lacks_partitions(const Record& record, const Records& records) {
  return std::ranges::any_of(records, [&](const Record& other) {
    return other.kfd.size() > record.kfd.size() &&
           compute_units_of(*other.kfd.front()) == compute_units_of(*record.kfd.front());
  });
}

}  // namespace

void add_kfd(const KfdReport& report, Records& records) {
  for (const KfdNode& node : report.gpus) {
    if (!node.denied) record_for(node, records).kfd.push_back(&node);
  }
  const bool sees_all = std::ranges::none_of(report.gpus, &KfdNode::denied);
  for (Record& record : records) {
    Device& device = record.device;
    if (!record.kfd.empty()) describe_from_kfd(record);
    // A job may be shown only some partitions, and their sum is not the GPU's.
    if (!record.kfd.empty() && !device.partitions.empty() &&
        (!sees_all || lacks_partitions(record, records))) {
      device.compute_units.reset();
    }
    // ROCm's spelling, which ROCR_VISIBLE_DEVICES takes.
    if (device.amd && device.amd->unique_id) device.uuid = "GPU-" + *device.amd->unique_id;
  }
}

}  // namespace gpuinv
