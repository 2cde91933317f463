#include "inventory/profile.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/find.h"
#include "base/text.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"

namespace gpuinv {
namespace {

ProfileValue profile_value(const OptionalText& text) { return {.text = text}; }
ProfileValue profile_value(const std::optional<std::int64_t>& number) { return {.number = number}; }

ProfileValue mig_mode(const Inventory& /*all*/, const Device& gpu) {
  if (!gpu.nvidia || (!gpu.nvidia->mig.enabled && gpu.nvidia->mig_capable != false)) return {};
  return {.number = has_mig_enabled(gpu)};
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
    {"mig", Kind::mode, Scope::gpu, "MIG", mig_mode},
    {"nvlinks", Kind::at_least, Scope::gpu, "the number of active NVLinks",
     [](auto& all, auto& gpu) { return profile_value(links_to_judge(all, gpu)); },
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

bool is_for_all_nodes(const Profile& profile) {
  return (profile.nodes.empty() && profile.node_patterns.empty()) ||
         contains(profile.node_patterns, "*");
}

bool names_node(const Profile& profile, const std::string& name) {
  return std::ranges::any_of(profile.nodes, [&](auto& list) { return list.contains(name); }) ||
         std::ranges::any_of(profile.node_patterns, [&](const std::string& pattern) {
           return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
         });
}

void drop_keys_set_by(const Profile& earlier, Profile& profile) {
  const auto drop_values = [&](auto... keys) {
    ((earlier.*keys ? (profile.*keys).reset() : void()), ...);
  };
  drop_values(&Profile::gpus, &Profile::pcie_generation, &Profile::pcie_width);
  if (earlier.adapters) profile.adapters = profile.adapter_gbps = std::nullopt;
  if (!earlier.models.empty()) profile.models.clear();
  for (const auto& [key, demand] : earlier.demands) profile.demands.erase(key);
}

}  // namespace

std::span<const ProfileKey> profile_keys() { return kProfileKeys; }

std::vector<Profile> profiles_for(std::span<const Profile> profiles, std::string_view hostname) {
  const std::string whole = to_lower(hostname);
  const std::string short_name = whole.substr(0, whole.find('.'));
  std::vector<Profile> matching;
  for (const Profile& profile : profiles) {
    if (!is_for_all_nodes(profile) && !names_node(profile, whole) &&
        !names_node(profile, short_name))
      continue;
    Profile applied = profile;
    for (const Profile& earlier : matching) {
      if (!is_for_all_nodes(earlier)) drop_keys_set_by(earlier, applied);
    }
    matching.push_back(std::move(applied));
  }
  return matching;
}

}  // namespace gpuinv
