#include "collector/api/service.h"

#include "collector/ingest/actions.h"
#include "collector/ingest/upgrade.h"

namespace gpuinv::collector {

Service::Service(std::shared_ptr<const Settings> settings)
    : location(settings->config.server.db, upgrader_for(settings->config)),
      settings_(std::move(settings)),
      // The database has a change a moment before the fleet in memory does. Whoever is told of it,
      // by an answer or a message, must find it in the next answer too.
      reader(location.connect(), [this](Database& database) { fleet.catch_up(database); }),
      writer(location.connect(), [this](Database& database) { fleet.catch_up(database); }),
      // More parsers would only wait for the one writer.
      parsers(std::clamp(std::thread::hardware_concurrency(), 1U, 4U)),
      queries(2) {
  rebuild(read([this](Database& database) { return fleet.catch_up(database); }));
}

void Service::rebuild(const std::vector<NodeId>& nodes) {
  constexpr std::size_t kAtOnce = 64;
  for (std::size_t first = 0; first < nodes.size(); first += kAtOnce) {
    writer.commit([&](Database& database) {
      for (const NodeId node :
           std::span(nodes).subspan(first, std::min(kAtOnce, nodes.size() - first))) {
        rebuild_node(transaction(database), node);
      }
    });
  }
}

}  // namespace gpuinv::collector
