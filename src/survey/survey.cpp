#include "survey/survey.h"

#include "merge/merge.h"

namespace gpuinv {

Policy policy_of(const Config& config) {
  Policy policy{.expect_gpus = config.expect_gpus, .ignore = config.ignore};
  if (config.expect) policy.expected = read_document(*config.expect).inventory;
  return policy;
}

Document survey(const Capture& capture, const Config& config) {
  Inventory inventory = merge(capture);
  if (config.node_name) inventory.node.hostname = *config.node_name;
  inventory.node.labels = config.labels;
  assess(inventory, policy_of(config));
  return make_document(std::move(inventory));
}

}  // namespace gpuinv
