#pragma once

// How the parent judges what its children did: by the node's own sensors, counters and log
// (signs.cpp), by the speeds (speeds.cpp), and by copies between linked devices (copies.cpp).

#include "gpu_test/plan.h"

namespace gpuinv {

// Whether the hardware cut the clocks to protect itself, which a healthy card never needs to do.
bool is_emergency(Slowdown reason);

std::string describe(const std::vector<Slowdown>& reasons);

// Updates the target's peaks and slowdown reasons from a scan made during the test.
void note_readings(const Inventory& now, Target& target);

// Adds the tests of what changed between the first look and the last.
void judge_signs(const Inventory& before, const Inventory& after, Duration between, Target& target);

// Healthy cards reach 65% and more.
inline constexpr double kLeastOfTheoretical = 0.5;

// Warns of a speed under this share of the theoretical one, or 10% behind those of like devices.
void judge_speed(TestResult& test, double least_share, std::vector<double> like);

// Calls judge_speed for each test of each target, except copies between devices and speeds that
// say nothing of a device's health.
void judge_speeds(const Inventory& inventory, std::vector<Target>& targets);

// The back end's targets that take part. The others get a skipped test that says why.
std::vector<Target*> choose_ends(const BackEnd& back_end, std::vector<Target>& targets);

// Both ways over every link, counting devices by their place among the ends.
std::vector<PeerCopy> plan_copies(const std::vector<Target*>& ends);

// Judges the copies that were made, and adds each to the tests of an end.
void take_copies(Trial report, const std::vector<Target*>& ends);

}  // namespace gpuinv
