#include "render/profile.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "health/profiles.h"
#include "inventory/queries.h"
#include "render/slurm/types.h"

namespace gpuinv {
namespace {

// JSON's strings are YAML's too, and no version then reads as a number.
std::string yaml_choice(const std::vector<std::string>& texts) {
  std::vector<std::string> items;
  items.reserve(texts.size());
  for (const std::string& text : texts) items.push_back(Json(one_line(text)).dump());
  return items.size() > 1 ? "[" + join(items, ", ") + "]" : join(items, "");
}

std::string yaml_choice(const std::vector<VersionDemand>& demands) {
  std::vector<std::string> texts;
  std::ranges::transform(demands, std::back_inserter(texts), &VersionDemand::text);
  return yaml_choice(texts);
}

std::string yaml_size(std::optional<Bytes> size) {
  if (!size) return "";
  return *size % kGiB == 0 ? fmt::format("{}GiB", *size / kGiB)
                           : fmt::format("{}MiB", *size / kMiB);
}

template <class Value>
std::string if_known(const std::optional<Value>& value, std::string_view before = "",
                     std::string_view after = "") {
  return value ? fmt::format("{}{}{}", before, *value, after) : "";
}

}  // namespace

std::string render_profile(const Inventory& inventory, const OptionalText& name,
                           const OptionalText& nodes) {
  const Profile profile = profile_of(inventory);
  const std::string& host = inventory.node.hostname;
  const std::string usual_name =
      profile.models.empty()
          ? "cpu"
          : fmt::format("{}x{}", slurm_type(profile.models.front()), *profile.gpus);
  std::string text =
      "profiles:\n  - name: " + yaml_choice(std::vector{name.value_or(usual_name)}) + '\n';
  const auto add = [&](std::string_view key, std::string_view value) {
    if (!trim(value).empty()) text += fmt::format("    {}: {}\n", key, trim(value));
  };
  add("nodes", yaml_choice(std::vector{nodes.value_or(host.substr(0, host.find('.')))}));
  add("gpus", if_known(profile.gpus));
  add("model", yaml_choice(profile.models));
  add("gpu_memory", yaml_size(profile.gpu_memory));
  add("memory", yaml_size(profile.memory));
  add("cpus", if_known(profile.cpus));
  add("driver", yaml_choice(profile.drivers));
  add("vbios", yaml_choice(profile.vbioses));
  add("ecc", if_known(profile.ecc));
  add("mig", if_known(profile.mig));
  add("pcie", if_known(profile.pcie_generation, "Gen") + if_known(profile.pcie_width, " x"));
  add("nvlinks", if_known(profile.nvlinks));
  add("power_limit", if_known(profile.power_limit_watts, "", "W"));
  add("adapters", if_known(profile.adapters) + if_known(profile.adapter_gbps, " x ", "Gb/s"));
  return text;
}

}  // namespace gpuinv
