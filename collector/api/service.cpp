#include "collector/api/service.h"

#include "collector/ingest/actions.h"
#include "collector/ingest/upgrade.h"
#include "collector/store/database_file.h"
#include "collector/store/sqlite.h"

namespace gpuinv::collector {

Service::Service(std::shared_ptr<const Settings> settings)
    : settings_(std::move(settings)),
      claim_(claim_database(
          settings_->config.server.db,
          [&](Database& database) { upgrade_from_version_1(database, settings_->config); })),
      reader_(open_sqlite(settings_->config.server.db)),
      writer(open_sqlite(settings_->config.server.db),
             [this](Database& database) { fleet.catch_up(database); }),
      // More would only wait for the one writer.
      parsers(std::clamp(std::thread::hardware_concurrency(), 1U, 4U)),
      queries(2) {
  rebuild(fleet.catch_up(*reader_));
}

std::shared_ptr<const Settings> Service::settings() const {
  const std::lock_guard lock(settings_mutex_);
  return settings_;
}

void Service::reconfigure(std::shared_ptr<const Settings> settings) {
  const std::lock_guard lock(settings_mutex_);
  settings_ = std::move(settings);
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
