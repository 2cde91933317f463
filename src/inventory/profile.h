#pragma once

// What a site asks of a group of nodes.

#include <map>
#include <optional>
#include <span>

#include "base/hostlist.h"
#include "base/units.h"
#include "base/version.h"
#include "inventory/inventory.h"

namespace gpuinv {

enum class DemandKind { version, size, mode, at_least, at_most, watts };

enum class DemandScope {
  node,
  gpu,
  all_gpus,  // Read from each GPU, but a mismatch is the node's.
};

// Text for a version, and a number for all else. Neither, if it is not known.
struct ProfileValue {
  OptionalText text;
  std::optional<std::int64_t> number;
};

// A key of a profile that asks for one value of a node or a GPU. A row is all that such a key
// needs: the configuration, the check and `gpuinv profile` follow from it.
struct ProfileKey {
  using Reader = ProfileValue (*)(const Inventory&, const Device& gpu);

  std::string_view name;
  DemandKind kind;
  DemandScope scope;
  std::string_view words;  // How a mismatch begins.
  Reader read;
  Reader read_example = nullptr;  // What `gpuinv profile` asks for, where that is not `read`.
  VersionForm form = VersionForm::plain;
};

std::span<const ProfileKey> profile_keys();

// What is asked under one of those keys: any of some versions, or a number.
struct Demand {
  std::vector<VersionDemand> versions;
  std::int64_t number = 0;
};

// What a group of nodes must be. Sizes, counts and rates are minimums; any item of a list will do.
struct Profile {
  std::string name;
  // With neither nodes nor patterns, the profile applies to every node.
  std::vector<Hostlist> nodes;
  std::vector<std::string> node_patterns;
  std::optional<int> gpus;
  std::vector<std::string> models;
  std::optional<int> pcie_generation;
  std::optional<int> pcie_width;
  std::optional<int> adapters;
  std::optional<int> adapter_gbps;
  std::map<std::string_view, Demand> demands;  // By the names of their keys.
};

// The profiles that apply to the node, by its full or short name, ignoring case. A profile that
// names its nodes overrides later ones, so those are returned without the keys that it has set.
std::vector<Profile> profiles_for(std::span<const Profile> profiles, std::string_view hostname);

}  // namespace gpuinv
