#pragma once

#include <set>

#include "collector/fleet/filter.h"
#include "collector/http/message.h"

namespace gpuinv::collector {

// A request's query string. All throw Refusal for a value that makes no sense.
class Parameters {
 public:
  explicit Parameters(const Request& request) : query_(request.query) {}

  // An empty value is none, as forms send it.
  OptionalText text(const std::string& name);
  std::optional<std::int64_t> number(const std::string& name);
  std::optional<Timestamp> time(const std::string& name);  // "2026-01-31T12:00:00Z", or "24h" ago.
  bool flag(const std::string& name);
  std::optional<EventKind> event_kind();
  std::optional<Severity> severity();
  std::int64_t limit();
  Filter filter();

  // Refuses any that was not asked for: a misspelt filter would otherwise match everything.
  void finish() const;

 private:
  OptionalText lower(const std::string& name);
  std::optional<Bytes> size(const std::string& name);

  const std::multimap<std::string, std::string>& query_;
  std::set<std::string> known_;
};

}  // namespace gpuinv::collector
