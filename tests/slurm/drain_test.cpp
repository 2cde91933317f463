// The reasons that gpuinv gives Slurm, what the health check makes of them, and the quota.

#include <gtest/gtest.h>

#include <random>

#include "slurm/quota.h"

namespace gpuinv::slurm {
namespace {

NodeState drained_for(const std::string& reason) {
  return {.name = "gpu001", .flags = {"IDLE", "DRAIN"}, .has_gpus = true, .reason = reason};
}

Inventory sick_with(const std::string& code, Basis basis, std::optional<Blame> blame = {}) {
  return {.findings = {{.code = {code},
                        .severity = Severity::critical,
                        .message = "so",
                        .blame = blame,
                        .basis = basis}}};
}

TEST(NodeState, FreeTextIsNotTakenForAKey) {
  const auto nodes = parse_node_states(
      "NodeName=a Arch=x86_64\n   Gres=shard:8,gpu:h100:8(S:0,1)\n"
      "   State=DOWN+DRAIN ThreadsPerCore=1\n   Reason=x State=IDLE [a@b] [root@100]\n"
      "   Comment=Reason=y\nsecond line\n   Extra=z\n\n"
      "NodeName=b\n   Gres=(null)\n   State=IDLE\n");
  ASSERT_EQ(nodes.size(), 2);
  EXPECT_TRUE(nodes[0].has_gpus && nodes[0].is("DRAIN") && !nodes[0].is("IDLE"));
  EXPECT_EQ(nodes[0].reason, "x State=IDLE [a@b]");
  EXPECT_EQ(nodes[0].reason_time, Time(std::chrono::seconds(100)));
  EXPECT_EQ(nodes[0].comment, "Reason=y\nsecond line");
  EXPECT_FALSE(nodes[1].has_gpus || nodes[1].is_out_of_service());
}

TEST(Drain, IsReadBackWhateverSlurmAdds) {
  const Drain drains[] = {
      {{"3a:00 device_lost (+1 other finding)"}},
      {{"driver_unreachable: x", true, true}},
      {{"too_few_gpus: 7", false, true}, ServiceState::repairing, {RepairStep::reboot, 2, "ab"}},
      {{"a; b. C."}, ServiceState::needs_person}};
  for (const Drain& drain : drains) {
    for (const char* added : {"", " : reboot issued : reboot timed out", " : Not responding"}) {
      EXPECT_EQ(our_drain_of(drained_for(reason_for(drain) + added)), drain) << reason_for(drain);
    }
  }
}

TEST(Drain, ADriversWordsAreNoTags) {
  const auto drain = our_drain_of(drained_for(reason_for({{"x [gpuinv: software] : {inferred}"}})));
  EXPECT_FALSE(drain.value().cause.is_inferred || drain.value().cause.is_software);
}

TEST(Drain, APersonsWordsMakeItTheirs) {
  EXPECT_FALSE(our_drain_of(drained_for("x [gpuinv: software] keep it out")));
  EXPECT_FALSE(our_drain_of(drained_for("gpuinv says so")));
}

TEST(HealthAction, ALesserFaultDoesNotReplaceAHardwareFault) {
  const NodeState node = drained_for("3a:00 device_lost [gpuinv]");
  const auto action_on = [&](const Inventory& found) { return health_action(found, node, false); };
  EXPECT_FALSE(action_on(sick_with("driver_mismatch", Basis::stated, Blame::software)).drain);
  EXPECT_FALSE(action_on(sick_with("adapter_port_down", Basis::inferred)).drain);
  const HealthAction worse = action_on(sick_with("recurring_fault", Basis::inferred));
  EXPECT_EQ(worse.drain.value().cause.text, "recurring_fault: so");
  EXPECT_FALSE(worse.needs_room);
}

TEST(HealthAction, ACardToReplaceLeadsTheReason) {
  Inventory inventory = sick_with("device_lost", Basis::stated);
  inventory.findings.push_back(sick_with("recurring_fault", Basis::inferred).findings[0]);
  inventory.findings.back().message = "Xid 79: fallen";
  EXPECT_EQ(drain_reason(inventory), "Xid 79 recurring_fault: fallen (+1 other finding) [gpuinv]");
}

TEST(HealthAction, ANodeThatWasRebootedToStayDownIsNotResumed) {
  NodeState node = drained_for("x [gpuinv: software] : reboot issued : reboot complete");
  EXPECT_TRUE(health_action({}, node, false).resumes);
  node.flags = {"DOWN"};
  EXPECT_FALSE(health_action({}, node, false).resumes);
}

TEST(Service, ARepairWhoseReasonSlurmReplacedNeedsAPerson) {
  NodeState node = drained_for("gres/gpu count reported lower than configured (7 < 8)");
  node.flags.emplace_back("INVALID_REG");
  const ServiceNote repairing{{.state = ServiceState::repairing}};
  EXPECT_EQ(service_of(node, repairing, {}).state, ServiceState::needs_person);
  EXPECT_EQ(service_of(node, std::nullopt, {}).state, ServiceState::drained);
}

constexpr Quota kThreePlaces{"drain", {.count = 3}, 0, [](const Drain&) { return true; }};

TEST(Quota, TheRequestOfACrashedProgramLapses) {
  const std::vector<NodeState> nodes{{.name = "a", .comment = "x [gpuinv asks: drain 1000]"},
                                     {.name = "b", .comment = " [gpuinv asks: repair 1000]"}};
  EXPECT_EQ(take_census(kThreePlaces, nodes, "c", Time(std::chrono::seconds(1030))).requests, 1);
  EXPECT_EQ(take_census(kThreePlaces, nodes, "c", Time(std::chrono::seconds(1200))).requests, 0);
}

// Each node asks, looks and acts, and any other may come between two of those.
TEST(Quota, IsFilledAndNeverExceededInAnyOrderOfEvents) {
  std::minstd_rand random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<NodeState> nodes;
    for (const char* name : {"a", "b", "c", "d", "e", "f", "g"}) nodes.push_back({.name = name});
    std::map<std::size_t, Admission> waiting;
    for (std::size_t at = 0; at < nodes.size(); ++at) waiting[at] = Admission::undecided;
    while (!waiting.empty()) {
      const auto next = std::next(waiting.begin(), static_cast<int>(random() % waiting.size()));
      NodeState& node = nodes[next->first];
      if (node.comment.empty()) {
        node.comment = " [gpuinv asks: drain 0]";
      } else if (next->second == Admission::undecided) {
        next->second = take_census(kThreePlaces, nodes, node.name, {}).admission();
      } else {
        if (next->second == Admission::granted) node.flags = {"DRAIN"};
        node.reason = "x [gpuinv]";
        node.comment.clear();
        waiting.erase(next);
      }
    }
    ASSERT_EQ(std::ranges::count_if(nodes, &NodeState::is_out_of_service), 3) << round;
  }
}

}  // namespace
}  // namespace gpuinv::slurm
