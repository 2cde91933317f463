#include "collector/query/outliers.h"

#include "base/text.h"

namespace gpuinv::collector {
namespace {

// False for the placeholders that firmware gives many machines, such as "To Be Filled By O.E.M.".
bool names_a_product(const OptionalText& product) {
  static constexpr std::string_view kFillers[] = {"to be filled",
                                                  "default string",
                                                  "system product name",
                                                  "not specified",
                                                  "not applicable",
                                                  "unknown",
                                                  "none",
                                                  "o.e.m",
                                                  "super server",
                                                  "standard pc",
                                                  "virtual machine",
                                                  "hvm domu",
                                                  "google compute engine"};
  const std::string name = to_lower(product.value_or(""));
  return !name.empty() &&
         std::ranges::none_of(kFillers, [&](auto filler) { return name.starts_with(filler); });
}

NodeTraits traits_of(const NodeSummary& node) {
  const Snapshot& snapshot = *node.snapshot;
  NodeTraits traits{.product = {snapshot.chassis.make, snapshot.chassis.product}, .nodes = 0};
  if (!names_a_product(snapshot.chassis.product)) return traits;
  if (const int count = node.gpu_count(); count > 0 || !snapshot.blind)
    traits.add(ComparedProperty::gpu_count, std::to_string(count));
  traits.add(ComparedProperty::bios, snapshot.bios);
  traits.add(ComparedProperty::kernel, snapshot.kernel);
  for (const DeviceSummary& device : node.devices()) {
    const DeviceModel& model = node.model_of(device);
    if (model.type != DeviceType::cpu) traits.add_gpu(model, model.driver);
  }
  return traits;
}

// Equal only for nodes that have the same traits, which then need to be compared only once.
auto sameness_key(const NodeSummary& node) {
  const Snapshot& own = *node.snapshot;
  return std::tuple(node.models.get(), node.gpu_count(), own.blind,
                    std::tie(own.chassis.make, own.chassis.product, own.bios, own.kernel));
}

}  // namespace

std::vector<Outlier> find_outliers(const FleetView& fleet) {
  std::map<decltype(sameness_key({})), std::size_t> positions;
  std::vector<NodeTraits> groups;
  std::vector<std::size_t> group_of_node;
  for (const SharedNode& node : fleet.nodes) {
    const auto [found, is_new] = positions.try_emplace(sameness_key(*node), groups.size());
    if (is_new) groups.push_back(traits_of(*node));
    ++groups[found->second].nodes;
    group_of_node.push_back(found->second);
  }
  const auto differences = find_differences(groups);
  std::vector<Outlier> outliers;
  for (std::size_t index = 0; index < fleet.nodes.size(); ++index) {
    for (const Difference& one : differences[group_of_node[index]])
      outliers.push_back({one, fleet.nodes[index].get()});
  }
  return outliers;
}

}  // namespace gpuinv::collector
