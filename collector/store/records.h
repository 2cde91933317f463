#pragma once

// What is stored of a node beside its inventories.

#include "collector/fleet/summary.h"

namespace gpuinv::collector {

// What the next report is compared with.
struct Ledger {
  OptionalText boot_id;
  std::optional<std::int64_t> uptime_ms;
  std::optional<Inventory> known;
};

struct NodeRecord {
  NodeSummary summary;
  Ledger ledger;
};

// Gzipped JSON. Later releases must read these keys, or migrate the database.
std::string pack(const NodeSummary& summary);
std::string pack(const Ledger& ledger);
NodeSummary unpack_summary(std::string_view bytes);
Ledger unpack_ledger(std::string_view bytes);

}  // namespace gpuinv::collector
