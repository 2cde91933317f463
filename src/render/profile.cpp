#include "render/profile.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "health/profiles.h"
#include "inventory/profile.h"
#include "render/columns.h"
#include "render/slurm/types.h"

namespace gpuinv {
namespace {

// JSON's strings are YAML's too, and no version then reads as a number.
std::string yaml_choice(const std::vector<std::string>& texts) {
  const auto items = as_texts(texts, [](auto& text) { return Json(one_line(text)).dump(); });
  return items.size() > 1 ? "[" + join(items, ", ") + "]" : join(items, "");
}

std::string yaml_demand(DemandKind kind, const Demand& demand) {
  const std::int64_t number = demand.number;
  if (kind == DemandKind::mode) return number != 0 ? "true" : "false";
  if (kind == DemandKind::watts) return fmt::format("{}W", number);
  if (kind == DemandKind::size) {
    return number % kGiB == 0 ? fmt::format("{}GiB", number / kGiB)
                              : fmt::format("{}MiB", number / kMiB);
  }
  if (kind != DemandKind::version) return std::to_string(number);
  return yaml_choice(as_texts(demand.versions, &VersionDemand::text));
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
  add("gpus", if_known(profile.gpus, "{}"));
  add("model", yaml_choice(profile.models));
  for (const ProfileKey& key : profile_keys()) {
    if (profile.demands.contains(key.name))
      add(key.name, yaml_demand(key.kind, profile.demands.at(key.name)));
  }
  add("pcie", if_known(profile.pcie_generation, "Gen{}") + if_known(profile.pcie_width, " x{}"));
  add("adapters", if_known(profile.adapters, "{}") + if_known(profile.adapter_gbps, " x {}Gb/s"));
  return text;
}

}  // namespace gpuinv
