#include "collector/fleet/totals.h"

#include <limits>

namespace gpuinv::collector {

Totals add_up(const Snapshot& fleet) {
  Totals totals;
  for (const auto& node : fleet.nodes) {
    ++totals.nodes[static_cast<std::size_t>(fleet.state_of(*node))];
    for (const std::string& code : node->findings) ++totals.nodes_by_finding[code];

    std::vector<Tally<State>> tallies(node->models.size());
    for (const DeviceSummary& device : node->devices) {
      ++tallies.at(device.model)[static_cast<std::size_t>(device.state)];
      const Model& model = node->model_of(device);
      if (model.type == DeviceType::cpu || model.memory_shared_with_host) continue;
      const Bytes room = std::numeric_limits<Bytes>::max() - totals.memory_bytes;
      totals.memory_bytes += std::min(room, model.memory_bytes.value_or(0));
    }
    for (std::size_t index = 0; index < tallies.size(); ++index) {
      const Model& model = node->models[index];
      if (model.type == DeviceType::cpu) continue;
      for (Tally<State>* sum : {&totals.gpus, &totals.models[{model.vendor, model.name}],
                                &totals.drivers[{model.vendor, model.driver}]}) {
        std::ranges::transform(*sum, tallies[index], sum->begin(), std::plus());
      }
    }
  }
  return totals;
}

}  // namespace gpuinv::collector
