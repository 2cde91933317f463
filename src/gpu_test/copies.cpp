#include "base/find.h"
#include "gpu_test/conclusion.h"
#include "gpu_test/judgement.h"
#include "inventory/queries.h"

namespace gpuinv {
namespace {

// A device that has failed by itself would only cast doubt on its peers.
bool can_copy(const Target& target) {
  return target.unit.partition == nullptr && !target.outcome.tests.empty() &&
         worst_of(target.outcome.tests) <= TestStatus::warning;
}

const Link* link_between(const Target& from, const Target& to) {
  return find_by(from.device().links, &Link::peer, to.device().id);
}

OptionalText why_no_copies(const Target& target, const std::vector<Target>& targets) {
  const auto is_peer = [&](const Target& other) {
    return other.back_end == target.back_end && can_copy(other) &&
           link_between(target, other) != nullptr;
  };
  if (target.unit.partition != nullptr) return "it is a partition";
  if (target.device().links.empty()) return "it has no link to another GPU";
  if (!can_copy(target)) return "it did not get through the other tests";
  if (std::ranges::none_of(targets, is_peer)) return "no GPU that it is linked to has passed";
  if (!target.back_end->copies_between_devices) return "its driver has no direct copy";
  return std::nullopt;
}

void judge_copy_speeds(std::vector<PeerCopy>& copies, const std::vector<Target*>& ends) {
  const auto is_judged = [&](const PeerCopy& copy) {
    return copy.result.speed && !ends[copy.from]->is_shared() && !ends[copy.to]->is_shared();
  };
  for (PeerCopy& copy : copies) {
    if (copy.result.speed) copy.result.speed_judged = false;
    if (!is_judged(copy)) continue;
    std::vector<double> like;
    for (const PeerCopy& other : copies) {
      if (&other != &copy && is_judged(other) &&
          ends[other.to]->outcome.conditions == ends[copy.to]->outcome.conditions &&
          other.result.theoretical_speed == copy.result.theoretical_speed) {
        like.push_back(other.result.speed.value_or(0));
      }
    }
    judge_speed(copy.result, kLeastOfTheoretical, like);
  }
}

// One bad device spoils its copies with all the others, so the end with more bad copies is blamed,
// and both where they have as many. A good copy goes to the end that received it.
void hand_out(const std::vector<PeerCopy>& copies, const std::vector<Target*>& ends) {
  const auto copies_of = [&](int end, TestStatus status) {
    return std::ranges::count_if(copies, [&](const PeerCopy& copy) {
      return copy.result.status == status && copy.involves(end);
    });
  };
  const auto hand_to = [&](int end, TestResult test, std::string_view way, int peer) {
    test.peer = ends[peer]->outcome.id;
    if (test.detail) {
      test.detail = fmt::format("{} {}: {}", way, place_of(ends[peer]->device()), *test.detail);
    }
    ends[end]->outcome.tests.push_back(std::move(test));
  };
  for (const auto& [from, to, result] : copies) {
    const bool is_bad = result.status > TestStatus::ok;
    const auto excess = copies_of(to, result.status) - copies_of(from, result.status);
    if (!is_bad || excess >= 0) hand_to(to, result, "from", from);
    if (is_bad && excess <= 0) hand_to(from, result, "to", to);
  }
}

}  // namespace

std::vector<Target*> choose_ends(const BackEnd& back_end, std::vector<Target>& targets) {
  std::vector<Target*> ends;
  for (Target& target : targets) {
    if (target.back_end != &back_end || target.outcome.tests.empty()) continue;
    if (const OptionalText why = why_no_copies(target, targets)) {
      target.outcome.tests.push_back(skipped_test(TestName::copy_between, *why));
    } else {
      ends.push_back(&target);
    }
  }
  return ends;
}

std::vector<PeerCopy> plan_copies(const std::vector<Target*>& ends) {
  std::vector<PeerCopy> copies;
  for (int from = 0; from < std::ssize(ends); ++from) {
    for (int to = 0; to < std::ssize(ends); ++to) {
      const Link* link = link_between(*ends[from], *ends[to]);
      if (link == nullptr) continue;
      TestResult test{.name = TestName::copy_between};
      const auto& each = ends[from]->trial.peer_link_speed;
      if (link->count && each) test.theoretical_speed = *link->count * *each;
      copies.push_back({from, to, test});
    }
  }
  return copies;
}

void take_copies(Trial report, const std::vector<Target*>& ends) {
  std::vector<PeerCopy>& made = report.copies;
  if (report.stopped && !made.empty()) {
    made.back().result.mark(report.stopped->status, report.stopped->why);
  }
  judge_copy_speeds(made, ends);
  hand_out(made, ends);
  if (!report.stopped) return;
  const std::vector<PeerCopy> planned = plan_copies(ends);
  const auto left_undone = std::span(planned).subspan(std::min(made.size(), planned.size()));
  for (int end = 0; end < std::ssize(ends); ++end) {
    if (std::ranges::none_of(left_undone, [&](auto& copy) { return copy.involves(end); })) continue;
    ends[end]->outcome.tests.push_back(
        {TestName::copy_between, TestStatus::unknown, "not all were made: " + report.stopped->why});
  }
}

}  // namespace gpuinv
