#include "slurm/repair_plan.h"

#include <gmock/gmock.h>

#include "slurm/repair_records.h"

namespace gpuinv::slurm {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// A node that has been up for a day, and was drained a minute ago for a lost GPU.
class RepairPlan : public testing::Test {
 protected:
  RepairPlan() {
    at.inventory.node = {.boot_id = "first", .uptime_ms = 86'400'000};
    at.node = {.flags = {"IDLE", "DRAIN"}, .reason_time = Time(100'000s)};
    at.now = Time(100'060s);
    at.drain.cause.text = "3a:00 device_lost 0000:3a:00.0: lost";
    find("device_lost");
  }

  void find(const std::string& code, std::optional<Blame> blame = {}) {
    at.inventory.findings = {{.code = {code}, .severity = Severity::critical, .blame = blame}};
  }

  void boot(Duration uptime = 11min) {
    at.inventory.node = {.boot_id = at.inventory.node.boot_id.value() + "+",
                         .uptime_ms = uptime.count()};
    at.inventory.findings.clear();
  }

  // Writes the decision down, as a repair does, and names it.
  std::string follow(const Decision& decision) {
    text = decision.text;
    if (decision.move == Move::wait) return "wait";
    if (decision.move == Move::resume) return "back";
    at.drain = decision.drain;
    at.node.reason = reason_for(at.drain);
    at.node.reason_time = at.now;
    return std::string(decision.move == Move::take_step ? name_of(at.drain.repair.step)
                                                        : name_of(at.drain.state));
  }

  std::string next() { return follow(next_step(at, settings)); }
  std::string test(BurnIn::Result result) { return follow(after_test(at, settings, {result})); }

  void go_as_far_as_settling() {
    ASSERT_EQ(next(), "evidence");
    ASSERT_EQ(next(), "reboot");
    boot();
    ASSERT_EQ(next(), "settle");
  }

  Situation at;
  RepairSettings settings;
  std::string text;
};

TEST_F(RepairPlan, GoesThroughEveryStep) {
  EXPECT_EQ(next(), "evidence");
  EXPECT_EQ(next(), "reboot");
  EXPECT_EQ(next(), "wait");
  boot(1min);
  find("fabric_not_joined");  // Links take a while to train.
  EXPECT_EQ(next(), "settle");
  EXPECT_EQ(next(), "wait");
  at.inventory.node.uptime_ms = 600'000;
  at.inventory.findings.clear();
  EXPECT_EQ(next(), "test");
  EXPECT_EQ(test(BurnIn::Result::passed), "resume");
  EXPECT_EQ(next(), "back");
}

TEST_F(RepairPlan, WaitsForARunningJobWithoutEndButNotForOneThatCannotBeKilled) {
  at.jobs = {{.id = "7", .end = at.now}};
  at.now += 20h;
  EXPECT_EQ(next(), "wait");
  at.jobs[0].is_completing = true;
  EXPECT_EQ(next(), "needs_person");
  EXPECT_THAT(text, HasSubstr("job 7"));
}

TEST_F(RepairPlan, StartsNothingForWhatARebootWouldNotMend) {
  find("driver_mismatch", Blame::software);
  EXPECT_EQ(next(), "wait");
  find("adapter_port_down");
  EXPECT_EQ(next(), "wait");
  at.inventory = {.probes = {{.name = kPciProbe, .status = ProbeStatus::unfinished}}};
  EXPECT_EQ(next(), "wait");
  at.inventory = {};
  at.drain.cause.is_software = true;
  EXPECT_EQ(next(), "wait");
}

TEST_F(RepairPlan, ACardThatIsDueForReturnNeedsAPersonAtOnce) {
  at.jobs = {{.id = "7"}};
  const Drain drained = at.drain;
  for (const char* code : {"row_remap_failed", "recurring_fault", "test_failed", "gpu_fault"}) {
    at.drain = drained;
    at.inventory.faults = {{.severity = Severity::critical, .action = Remedy::replace}};
    find(code);
    EXPECT_EQ(next(), "needs_person") << code;
    EXPECT_THAT(text, HasSubstr(code));
  }
}

TEST_F(RepairPlan, ACardThatHasLeftTheBusIsStillDueForReturn) {
  find("gpu_fault");
  at.inventory.findings[0].device = "GPU-1";
  at.inventory.faults = {
      {.device = "GPU-1", .severity = Severity::critical, .action = Remedy::replace}};
  EXPECT_EQ(next(), "needs_person");
}

TEST_F(RepairPlan, ARecurringFaultThatIsAcceptedDoesNotCondemnTheCardAtItsNextFault) {
  find("gpu_fault");
  at.inventory.devices = {{.id = "GPU-1"}};
  at.inventory.findings[0].device = "GPU-1";
  Fault fault{.device = "GPU-1", .severity = Severity::critical, .action = Remedy::reset};
  at.inventory.faults = {fault};
  fault.action = Remedy::replace;
  fault.recurring = true;
  at.inventory.faults.push_back(fault);
  EXPECT_EQ(next(), "evidence");
}

TEST_F(RepairPlan, ASoftwareDrainIsLeftToTheHealthCheckAndItsBrake) {
  at.drain.cause.is_software = true;
  find("recurring_fault");
  EXPECT_EQ(next(), "wait");
}

TEST_F(RepairPlan, ACardThatHasLeftTheBusIsNotTakenForTheOneBeforeIt) {
  at.inventory.vanished_devices = {{"GPU-1", parse_pci_address("0000:3a:00.0").value()}};
  EXPECT_EQ(card_named_by(at.drain, at.inventory).id, "GPU-1");
}

TEST_F(RepairPlan, ANodeThatHasRebootedSinceItsFaultIsNotRebootedAgain) {
  at.inventory.node.uptime_ms = 30'000;
  EXPECT_EQ(next(), "settle");
  at.inventory.node.uptime_ms = 600'000;
  EXPECT_EQ(next(), "needs_person");
}

TEST_F(RepairPlan, APowerCutWhileItSavesEvidenceIsItsReboot) {
  EXPECT_EQ(next(), "evidence");
  boot();
  EXPECT_EQ(next(), "settle");
}

TEST_F(RepairPlan, WhatAJobLeftBehindIsNotHeldAgainstTheCard) {
  at.earlier_attempts = 2;
  at.inventory.findings.clear();
  EXPECT_EQ(next_step(at, settings).move, Move::call_person);
  at.drain.cause.text = "3a:00 not_idle 0000:3a:00.0: a process is still on it";
  EXPECT_EQ(next(), "settle");
  EXPECT_EQ(at.drain.repair.attempt, 0);
}

TEST_F(RepairPlan, ATestThatKeepsBringingTheNodeDownDoesNotLoop) {
  go_as_far_as_settling();
  for (const char* expected : {"settle", "needs_person"}) {
    EXPECT_EQ(next(), "test");
    boot();
    EXPECT_EQ(next(), expected);
  }
}

TEST_F(RepairPlan, APassCountsOnlyInItsOwnBootAndWithACleanCheck) {
  go_as_far_as_settling();
  EXPECT_EQ(next(), "test");
  EXPECT_EQ(test(BurnIn::Result::passed), "resume");
  find("gpu_fault");
  EXPECT_EQ(next_step(at, settings).move, Move::call_person);
  boot();
  EXPECT_EQ(next(), "settle");
}

TEST_F(RepairPlan, SoftwareAndSlurmdGetUntilTheDeadline) {
  go_as_far_as_settling();
  at.node.flags.emplace_back("NOT_RESPONDING");
  EXPECT_EQ(next(), "wait");
  find("driver_mismatch", Blame::software);
  at.now += 69min;
  EXPECT_EQ(next(), "wait");
  at.now += 2min;
  EXPECT_EQ(next(), "needs_person");
  EXPECT_THAT(text, HasSubstr("driver_mismatch"));
}

TEST_F(RepairPlan, APauseHoldsTheReboot) {
  EXPECT_EQ(next(), "evidence");
  at.is_paused = true;
  EXPECT_EQ(next(), "wait");
}

TEST_F(RepairPlan, AnotherNodeGivesUpOnlyOnceEveryDeadlineHasPassed) {
  EXPECT_EQ(next(), "evidence");
  EXPECT_FALSE(give_up_on(at.node, settings, at.now + 75min));
  EXPECT_TRUE(give_up_on(at.node, settings, at.now + 76min));
}

}  // namespace
}  // namespace gpuinv::slurm
