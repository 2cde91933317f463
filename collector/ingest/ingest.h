#pragma once

// What a report, or the removal of a node, does to the store. Call these within a transaction.

#include "collector/ingest/report.h"
#include "collector/store/store.h"

namespace gpuinv::collector {

enum class Outcome { stored, unchanged, late, duplicate };
constexpr auto names_of(Outcome) { return enum_names("stored", "unchanged", "late", "duplicate"); }

struct Ingested {
  Outcome outcome = Outcome::duplicate;
  std::optional<NodeSummary> summary;  // Where the report became the node's latest.
};

Ingested ingest(Store& store, const Report& report, Timestamp now);

// False if there is no such node.
bool retire(Store& store, const std::string& node, Timestamp now);

}  // namespace gpuinv::collector
