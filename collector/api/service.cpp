#include "collector/api/service.h"

#include "collector/store/database_file.h"

namespace gpuinv::collector {

Service::Service(Config settings, Access rules)
    : config(std::move(settings)),
      access(std::move(rules)),
      fleet(config.server.stale_after),
      claim_(claim_database(config.server.db)),
      reader_(config.server.db),
      writer(config.server.db, config.server.keep_inventories),
      // More would only wait for the one writer.
      parsers(std::clamp(std::thread::hardware_concurrency(), 1U, 4U)),
      queries(2) {
  reader_.for_each_summary([&](const NodeSummary& node) { fleet.put(node); });
}

}  // namespace gpuinv::collector
