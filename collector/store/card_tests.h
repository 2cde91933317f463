#pragma once

// The table of the runs of `gpuinv test` whose speeds can be compared. They are kept for good.

#include "collector/model/entry.h"
#include "collector/store/database.h"
#include "inventory/inventory.h"

namespace gpuinv::collector {

struct CardTest {
  std::string device;
  LastTest test;  // With only the speeds that are steady on healthy cards.
  // These are set when it is read from the store.
  std::int64_t id = 0;
  NodeId node_id = 0;
  std::string node;
  Timestamp tested_at = 0;
};

// Adds those that are new. Each is dated by how long it was before the report's `collected_at`, so
// that the error of the node's clock cancels out.
void save_tests(Database& database, NodeId node, const std::vector<CardTest>& tests,
                const Moment& report, const std::string& collected_at);

std::int64_t last_test_id(Database& database);

// Each card's latest under each of its conditions, a batch at a time, by rising id.
std::vector<CardTest> latest_tests_after(Database& database, std::int64_t id);

// Its last hundred and its first, the newest first.
std::vector<CardTest> tests_of_card(Database& database, const std::string& card,
                                    std::optional<NodeId> node);

}  // namespace gpuinv::collector
