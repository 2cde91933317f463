#pragma once

#include "config/config.h"
#include "health/verdict.h"
#include "inventory/document.h"
#include "render/labels.h"
#include "sources/node_memory/files.h"

namespace gpuinv::kubernetes {

struct Event {
  std::string key;  // The same whenever it tells of the same thing, also after a restart.
  bool is_warning = true;
  std::string reason;
  std::string message;
  std::string first_time;
  std::string last_time;
  std::int64_t count = 1;
};

// What one scan has to tell its Node.
struct News {
  std::string node;
  std::string time;
  std::optional<LabelSet> labels;  // With their namespaces. Nothing where the scan cannot tell.
  NodeStatus status;
  std::string reason;  // One word: "DeviceLost".
  std::string message;
  std::vector<Event> faults;
  Remedy remedy = Remedy::none;
  bool is_inferred = false;  // The node is critical, but all its critical findings are inferred.
  Portion taint_at_most;
  ServiceFile service_file;
};

// "DeviceLost" for device_lost.
std::string camel_case(std::string_view code);

News news_of(const Document& document, const Config& config);

}  // namespace gpuinv::kubernetes
