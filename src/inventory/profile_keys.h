#pragma once

// The keys of a profile that ask for one value of a node or a GPU. A row is all that such a key
// needs: the configuration, the check and `gpuinv profile` follow from it.

#include <span>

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

}  // namespace gpuinv
