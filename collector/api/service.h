#pragma once

// The collector's running parts, which every route is given.

#include <atomic>

#include "collector/api/access.h"
#include "collector/http/tls.h"
#include "collector/ingest/ingest.h"
#include "collector/ingest/writer.h"
#include "collector/notify/notifier.h"
#include "collector/query/fleet.h"
#include "collector/store/location.h"
#include "config/config.h"
#include "health/peers.h"

namespace gpuinv::collector {

// How many reports have come since the collector started.
struct ReportCounts {
  std::array<std::atomic<std::int64_t>, names_of(Outcome{}).size()> accepted{};
  std::atomic<std::int64_t> refused = 0;
  std::atomic<std::int64_t> failed = 0;
};

// What a reload replaces. All of it is read from files, and checked before any of it is used.
struct Settings {
  Config config;
  Access access{config.server};
  std::vector<Receiver> receivers = read_receivers(config.server);
  TlsFiles tls = load_tls_files(config.server);
};

// All that the routes work with. The order of the members matters: they are destroyed in reverse,
// and what feeds the writer must stop before it.
class Service {
 public:
  // Opens the database, and loads the fleet from it. Throws Error.
  explicit Service(std::shared_ptr<const Settings> settings);

  std::shared_ptr<const Settings> settings() const { return settings_; }
  void reconfigure(std::shared_ptr<const Settings> settings) { settings_ = std::move(settings); }
  Duration stale_after() const { return settings()->config.server.stale_after; }

  // The fleet as it was then, or as it is.
  FleetView view(std::optional<Timestamp> time = {}) {
    return fleet.view(stale_after(), time.value_or(kNow));
  }

  // Calls `query` with a database that shows all that has been committed, and with the arguments.
  auto read(const auto& query, const auto&... arguments) {
    return reader.read([&](Database& database) { return query(database, arguments...); });
  }

  // For use inside a Write, on the writer's thread.
  Transaction transaction(Database& database, Arrival arrival = arrival_now()) const {
    return {database, arrival, stale_after()};
  }

  // Derives these nodes' history anew from what is stored.
  void rebuild(const std::vector<NodeId>& nodes);

  const Location location;
  Fleet fleet{location.connect()};
  std::atomic<std::shared_ptr<const Peers>> peers{
      std::make_shared<const Peers>(std::span<const TestedGpu>())};
  ReportCounts counts;
  DeliveryCounts deliveries{};

 private:
  std::atomic<std::shared_ptr<const Settings>> settings_;

 public:
  Reader reader;
  Writer writer;
  HealthCheck health{location.connect(std::chrono::seconds(3)), writer};
  Workers parsers;
  Workers queries;          // Separate pools, so that no page waits behind a fleet's reports,
  Workers past_queries{1};  // behind a question about the past,
  Workers downloads{1};     // or behind the pieces of a long file.
};

}  // namespace gpuinv::collector
