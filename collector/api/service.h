#pragma once

#include <atomic>

#include "base/descriptor.h"
#include "collector/api/access.h"
#include "collector/fleet/fleet.h"
#include "collector/fleet/totals.h"
#include "collector/ingest/ingest.h"
#include "collector/ingest/writer.h"
#include "config/config.h"

namespace gpuinv::collector {

// Since the start.
struct ReportCounts {
  std::array<std::atomic<std::int64_t>, names_of(Outcome{}).size()> accepted{};
  std::atomic<std::int64_t> refused = 0;
  std::atomic<std::int64_t> failed = 0;
};

// All that the routes work with. Members end in reverse order: first what feeds the writer.
class Service {
 public:
  // Opens the database, and loads the fleet from it. Throws Error.
  Service(Config settings, Access rules);

  // Calls `query` with a store that sees all that has been committed.
  auto read(const auto& query) {
    const std::lock_guard lock(reader_mutex_);
    return query(reader_);
  }

  const Config config;
  const Access access;
  Fleet fleet;
  ReportCounts counts;

 private:
  Descriptor claim_;
  std::mutex reader_mutex_;
  Store reader_;

 public:
  Writer writer;
  Workers parsers;
  Workers queries;  // Apart, so that no page waits behind a fleet's reports.
};

}  // namespace gpuinv::collector
