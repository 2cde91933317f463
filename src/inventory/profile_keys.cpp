#include "inventory/profile_keys.h"

#include <algorithm>

#include "inventory/queries.h"
#include "inventory/vendors.h"

namespace gpuinv {
namespace {

ProfileValue profile_value(const OptionalText& text) { return {.text = text}; }
ProfileValue profile_value(const std::optional<std::int64_t>& number) { return {.number = number}; }

// MIG mode takes links down. A card that has none at all does not count them.
ProfileValue active_links(const Inventory& all, const Device& gpu) {
  if (gpu.presence != Presence::answering || std::ranges::any_of(all.devices, has_mig_enabled))
    return {};
  return {.number = links_up(gpu).value_or(0)};
}

// A GPU that has left its hive has none.
ProfileValue xgmi_peers(const Inventory& /*all*/, const Device& gpu) {
  if (!gpu.amd || gpu.presence != Presence::answering) return {};
  return {.number = links_up(gpu).value_or(0)};
}

template <OptionalText Amd::*mode>
ProfileValue partition_mode(const Inventory& /*all*/, const Device& gpu) {
  return {.text = gpu.amd ? *gpu.amd.*mode : std::nullopt};
}

ProfileValue whole_watts(const Inventory& /*all*/, const Device& gpu) {
  if (!gpu.power_limit_watts) return {};
  return {.number = static_cast<std::int64_t>(std::clamp(*gpu.power_limit_watts, 0.0, 1e6))};
}

using Kind = DemandKind;
using Scope = DemandScope;

constexpr ProfileKey kProfileKeys[] = {
    {"gpu_memory", Kind::size, Scope::gpu, "its memory",
     [](auto&, auto& gpu) { return profile_value(gpu.memory_bytes); },
     [](auto&, auto& gpu) {
       const bool is_shared = gpu.memory_shared_with_host.value_or(false);
       return profile_value(is_shared ? std::nullopt : gpu.memory_bytes);
     }},
    {"memory", Kind::size, Scope::node, "memory",
     [](auto& all, auto&) { return profile_value(all.node.memory_bytes); }},
    {"cpus", Kind::at_least, Scope::node, "the number of CPUs",
     [](auto& all, auto&) { return profile_value(all.node.cpu.threads); }},
    {"bios", Kind::version, Scope::node, "the BIOS",
     [](auto& all, auto&) { return profile_value(all.node.dmi.bios_version); }, nullptr,
     VersionForm::firmware},
    {"kernel", Kind::version, Scope::node, "the kernel",
     [](auto& all, auto&) { return profile_value(all.node.kernel); }},
    {"driver", Kind::version, Scope::all_gpus, "the driver",
     [](auto& all, auto& gpu) { return profile_value(driver_version_of(all.software, gpu)); }},
    {"rocm", Kind::version, Scope::node, "ROCm",
     [](auto& all, auto&) { return profile_value(all.software.rocm); }},
    {"vbios", Kind::version, Scope::gpu, "the VBIOS",
     [](auto&, auto& gpu) { return profile_value(gpu.vbios); }},
    {"ecc", Kind::mode, Scope::gpu, "ECC",
     [](auto&, auto& gpu) { return profile_value(gpu.ecc.enabled); }},
    {"mig", Kind::mode, Scope::gpu, "MIG",
     [](auto&, auto& gpu) {
       const bool is_known =
           gpu.nvidia && (gpu.nvidia->mig.enabled || gpu.nvidia->mig_capable == false);
       return is_known ? ProfileValue{.number = has_mig_enabled(gpu)} : ProfileValue{};
     }},
    {"nvlinks", Kind::at_least, Scope::gpu, "the number of active NVLinks", active_links,
     [](auto&, auto& gpu) {
       return profile_value(nvlinks_up(gpu) > 0 ? nvlinks_up(gpu) : std::nullopt);
     }},
    {"xgmi_links", Kind::at_least, Scope::gpu, "the number of its XGMI peers", xgmi_peers},
    {"compute_partition", Kind::version, Scope::gpu, "the compute partition mode",
     partition_mode<&Amd::compute_partition>},
    {"memory_partition", Kind::version, Scope::gpu, "the memory partition mode",
     partition_mode<&Amd::memory_partition>},
    {"power_limit", Kind::watts, Scope::gpu, "the power limit", whole_watts},
    {"lifetime_errors", Kind::at_most, Scope::gpu, "the number of uncorrected errors in its life",
     [](auto&, auto& gpu) { return profile_value(gpu.readings.lifetime_uncorrected_errors); }},
    {"remapped_rows", Kind::at_most, Scope::gpu, "the number of remapped rows or retired pages",
     [](auto&, auto& gpu) {
       return profile_value(std::max(remapped_rows(gpu), retired_pages(gpu)));
     }},
};

}  // namespace

std::span<const ProfileKey> profile_keys() { return kProfileKeys; }

}  // namespace gpuinv
