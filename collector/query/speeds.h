#pragma once

// Holds the cards' speeds against those of their like on other nodes, by health/peers.h.

#include "collector/query/fleet.h"
#include "collector/store/card_tests.h"
#include "health/peers.h"

namespace gpuinv::collector {

struct SpeedComparison {
  std::shared_ptr<const Peers> peers;
  // By each card's latest test, and under the node that ran it. A node whose slow cards have
  // recovered has an empty list.
  std::map<NodeId, std::vector<StoredFinding>> slow_cards;

  // Whether one of them lacks its warning, because the card or its node has come back.
  bool is_missing_from(const Fleet& fleet) const;
};

// Leaves out the cards that the entries of `ignore` accept. Other queries have their turn while
// this reads.
SpeedComparison compare_speeds(Reader& reader, const Fleet& fleet,
                               const std::vector<std::string>& ignore);

// One speed of one test.
struct Speed {
  Timestamp tested_at = 0;
  std::string node;
  std::string device;
  TestName name = TestName::fp32;
  double value = 0;
  std::optional<double> peer_median;
  bool is_slow = false;
};

std::vector<Speed> speeds_of(const std::vector<CardTest>& tests, const Peers& peers);

}  // namespace gpuinv::collector
