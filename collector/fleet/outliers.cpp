#include "collector/fleet/outliers.h"

#include <set>

#include "base/text.h"

namespace gpuinv::collector {
namespace {

using Trait = std::pair<std::string_view, std::string_view>;  // Property and subject.
using Votes = std::map<std::string, int>;

std::map<Trait, std::set<std::string>> traits_of(const NodeSummary& node) {
  std::map<Trait, std::set<std::string>> traits;
  if (const int count = node.gpu_count(); count > 0 || !node.blind) {
    traits[{"gpu_count", ""}].insert(std::to_string(count));
  }
  for (const Model& model : node.models) {
    if (model.type == DeviceType::cpu) continue;
    if (model.vendor && model.driver) traits[{"driver", *model.vendor}].insert(*model.driver);
    if (model.name && model.vbios) traits[{"vbios", *model.name}].insert(to_lower(*model.vbios));
  }
  return traits;
}

}  // namespace

std::vector<Outlier> find_outliers(const Snapshot& fleet) {
  std::map<std::pair<OptionalText, OptionalText>, std::map<Trait, Votes>> groups;
  std::vector<std::pair<Outlier, const Votes*>> candidates;
  for (const auto& node : fleet.nodes) {
    if (!node->product) continue;
    auto& group = groups[{node->make, node->product}];
    for (const auto& [trait, values] : traits_of(*node)) {
      const std::string value = join({values.begin(), values.end()}, ", ");
      ++group[trait][value];
      candidates.push_back({{node.get(), trait.first, trait.second, value}, &group[trait]});
    }
  }

  std::map<const Votes*, Outlier> majorities;
  std::vector<Outlier> outliers;
  for (const auto& [candidate, votes] : candidates) {
    Outlier& most = majorities[votes];
    if (most.peers == 0) {
      for (const auto& [value, count] : *votes) {
        most.peers += count;
        if (count > most.agreeing) std::tie(most.usual, most.agreeing) = std::tie(value, count);
      }
    }
    if (most.agreeing * 2 <= most.peers || candidate.value == most.usual) continue;
    outliers.push_back({candidate.node, candidate.property, candidate.subject, candidate.value,
                        most.usual, most.agreeing, most.peers});
  }
  return outliers;
}

}  // namespace gpuinv::collector
