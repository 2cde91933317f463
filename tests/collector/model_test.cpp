// The pure model: the fold of a node's reports, a card's stays, and what counts as an outage.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "collector/model/error_counts.h"
#include "collector/model/order.h"
#include "collector/model/stays.h"
#include "collector/model/timeline_state.h"

namespace gpuinv::collector {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr Timestamp kDay = 86'400;
constexpr Duration kPatience = std::chrono::minutes(20);

Moment day(Timestamp number) { return {number * kDay, number * kDay * 1000}; }

ObservedCard answering(const std::string& uuid, std::uint8_t bus = 1) {
  return {.id = uuid,
          .has_uuid = true,
          .serial = "serial of " + uuid,
          .address = PciAddress{0, bus},
          .model = {.name = "H100"}};
}

ObservedCard unclaimed() {
  return {.id = "pci-0000:01:00.0",
          .address = PciAddress{0, 1},
          .state = State::unavailable,
          .visibility = Visibility::unclaimed};
}

StoredFinding critical(const std::string& code, const OptionalText& device) {
  return {code, Severity::critical, device};
}

// One node, which boots anew for each report.
class FoldedNode {
 public:
  explicit FoldedNode(NodeId id = 1) : id_(id) {}

  void report(Timestamp number, Observation seen) {
    seen.hostname = "gpu" + std::to_string(id_);
    FoldStep step{number, day(number), last_, std::to_string(number), std::move(state_)};
    fold_report(step, seen);
    for (const Placement& one : step.placements) placements_[one.key] = one;
    for (const Incident& one : step.incidents) incidents_[one.key] = one;
    state_ = std::move(step.state);
    last_ = day(number);
  }

  std::vector<Placement> placements_of(const std::string& card) const {
    std::vector<Placement> found;
    for (auto [key, placement] : placements_) {
      placement.node_id = id_;
      placement.last = placement.last.value_or(last_);
      if (placement.card.id == card) found.push_back(placement);
    }
    return found;
  }

  // Each as "CODE CARD OUTCOME".
  std::vector<std::string> incidents() const {
    std::vector<std::string> texts;
    texts.reserve(incidents_.size());
    for (const auto& [key, one] : incidents_) {
      texts.push_back(fmt::format("{} {}", subject_of(one.finding),
                                  one.outcome ? name_of(*one.outcome) : "open"));
    }
    return texts;
  }

 private:
  NodeId id_;
  Moment last_;
  TimelineState state_;
  std::map<RowKey, Placement> placements_;
  std::map<RowKey, Incident> incidents_;
};

// Each as "NODE:FIRST-LAST", in days.
std::vector<std::string> stays_in(std::initializer_list<const FoldedNode*> nodes,
                                  const std::string& card) {
  std::vector<Placement> placements;
  for (const FoldedNode* node : nodes) {
    std::ranges::copy(node->placements_of(card), std::back_inserter(placements));
  }
  std::vector<std::string> texts;
  for (const Stay& stay : stays_of(placements, kPatience)) {
    texts.push_back(fmt::format("{}:{}-{}", stay.placement.node_id, stay.placement.since.at / kDay,
                                stay.until ? std::to_string(*stay.until / kDay) : ""));
  }
  return texts;
}

TEST(Fold, WhatCannotAnswerIsTheLastCardThatDidUntilAnotherDoes) {
  FoldedNode node;
  node.report(1, {.cards = {answering("A")}});
  node.report(2,
              {.cards = {unclaimed()}, .findings = {critical("device_unclaimed", unclaimed().id)}});
  node.report(5, {.cards = {answering("B")}});
  EXPECT_THAT(node.incidents(), ElementsAre("device_unclaimed A replaced"));
  EXPECT_THAT(stays_in({&node}, "A"), ElementsAre("1:1-5"));
  EXPECT_THAT(stays_in({&node}, unclaimed().id), IsEmpty());
}

TEST(Fold, ACardThatAnswersLateGetsTheIncidentsOfItsPlace) {
  FoldedNode node;
  node.report(1,
              {.cards = {unclaimed()}, .findings = {critical("device_unclaimed", unclaimed().id)}});
  node.report(2, {.cards = {answering("A")}});
  EXPECT_THAT(node.incidents(), ElementsAre("device_unclaimed A recovered"));
  EXPECT_THAT(stays_in({&node}, "A"), ElementsAre("1:1-"));
}

TEST(Fold, AMissingCardIsOneIncidentWhoeverMissesItAndByWhateverName) {
  FoldedNode node;
  node.report(1, {.cards = {answering("A")}});
  for (Timestamp number = 2; const OptionalText& name : {OptionalText("A"), {unclaimed().id}, {}}) {
    node.report(number++, {.findings = {critical("device_missing", name)}});
  }
  node.report(5, {.remembers = true});
  EXPECT_THAT(node.incidents(), ElementsAre("device_missing A open"));
  node.report(6, {.meant_to_go = {"A"}});
  EXPECT_THAT(node.incidents(), ElementsAre("device_missing A removed"));
}

TEST(Fold, ACardThatWentBeforeTheFirstReportStaysMissed) {
  FoldedNode node;
  node.report(1, {.vanished = {answering("A")}, .findings = {critical("device_missing", "A")}});
  node.report(2, {});
  EXPECT_THAT(node.incidents(), ElementsAre("device_missing A open"));
}

TEST(Fold, AnAdapterIsMissedOnlyOnceItsNodeHasMissedIt) {
  FoldedNode node;
  node.report(1, {.adapters = {answering("adapter-1", 1), answering("adapter-2", 2)}});
  node.report(2, {.findings = {critical("adapter_missing", "adapter-1")}});
  node.report(3, {});
  EXPECT_THAT(node.incidents(), ElementsAre("adapter_missing adapter-1 open"));
}

TEST(Stays, ANodeThatOnlyPresumesACardDoesNotTakeItFromOneThatHasSeenIt) {
  FoldedNode first(1);
  FoldedNode second(2);
  first.report(1, {.cards = {answering("A")}});
  first.report(2, {});
  second.report(3, {.cards = {answering("A")}});
  first.report(4, {.cards = {unclaimed()}});
  EXPECT_THAT(stays_in({&first, &second}, "A"), ElementsAre("1:1-2", "2:3-"));
}

TEST(Outages, TooFewGpusIsAFailureOnlyWhereNoCardExplainsIt) {
  const CriticalIncident too_few{{.id = 1, .started_at = 10}, "too_few_gpus"};
  const CriticalIncident card{{.id = 2, .started_at = 10, .device = "A"}, "device_missing"};
  const CriticalIncident adapter{{.id = 3, .started_at = 5, .device = "adapter-1"},
                                 "adapter_missing"};
  EXPECT_THAT(failures_of({too_few, card}), ElementsAre(testing::Field(&Failure::id, 2)));
  EXPECT_EQ(failures_of({too_few, adapter}).size(), 2);
}

TEST(Outages, AMoveEndsAFailureAndPreventsLaterOnes) {
  const Failure missing{.started_at = 10, .device = "A"};
  EXPECT_THAT(failures_of({{missing, "device_missing", 15}}),
              ElementsAre(testing::Field(&Failure::ended_at, 15)));
  EXPECT_THAT(failures_of({{missing, "device_missing", 5}}), IsEmpty());
}

TEST(ErrorCounts, TheHighestIsKeptInWhateverOrderItComes) {
  const auto read = [](std::int64_t errors, const char* time) {
    Inventory inventory;
    inventory.collected_at = time;
    inventory.devices.emplace_back().readings.uncorrected_errors = errors;
    return errors_in(inventory);
  };
  std::vector<CardErrors> highest;
  for (const auto& one : {read(0, "3"), read(5000, "2"), read(7, "1")}) keep_highest(highest, one);
  ASSERT_EQ(highest.size(), 1);
  const ErrorCount& count = highest.front().counts.at("uncorrected_errors");
  EXPECT_EQ(count.value, 5000);
  EXPECT_EQ(count.read_at, "2");
}

TEST(Order, UptimeOrdersTheReportsOfOneBootWhateverTheClockSays) {
  const CurrentBoot node{{.boot_id = "x", .last = {kDay, kDay * 1000, 5000}}};
  const auto order = [&](Timestamp clock, std::int64_t uptime_ms) {
    return order_of({{clock, clock * 1000, uptime_ms}, "x", "", kDay, true}, node, {}, {});
  };
  EXPECT_EQ(order(1, 6000), ReportOrder::current);
  EXPECT_EQ(order(2 * kDay, 4000), ReportOrder::late);
}

}  // namespace
}  // namespace gpuinv::collector
