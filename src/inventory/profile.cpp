#include "inventory/profile.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/text.h"

namespace gpuinv {

const Profile* profile_for(std::span<const Profile> profiles, std::string_view hostname) {
  const std::string whole = to_lower(hostname);
  for (const Profile& profile : profiles) {
    const auto has = [&](const std::string& name) {
      return std::ranges::any_of(profile.nodes, [&](auto& list) { return list.contains(name); }) ||
             std::ranges::any_of(profile.node_patterns, [&](const std::string& pattern) {
               return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
             });
    };
    const bool is_for_all = profile.nodes.empty() && profile.node_patterns.empty();
    if (is_for_all || has(whole) || has(whole.substr(0, whole.find('.')))) return &profile;
  }
  return nullptr;
}

}  // namespace gpuinv
