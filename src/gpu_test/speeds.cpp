#include "base/find.h"
#include "gpu_test/judgement.h"
#include "health/peers.h"
#include "inventory/fabric.h"

namespace gpuinv {
namespace {

// One lane of PCIe 1.0 is twice as fast as this, so the limit holds even if the link is unknown.
constexpr double kSlowerThanAnyLink = 0.1e9;

bool is_host_copy(TestName name) {
  return name == TestName::copy_to_device || name == TestName::copy_to_host;
}

std::optional<double> link_speed(std::optional<int> generation, std::optional<int> width) {
  constexpr double kLaneSpeeds[] = {0.25e9, 0.5e9, 0.985e9, 1.969e9, 3.938e9, 7.563e9};
  if (!generation || !width || *generation < 1 || *generation > std::ssize(kLaneSpeeds))
    return std::nullopt;
  return kLaneSpeeds[*generation - 1] * *width;
}

// A guest sees the card's end alone, and neither the switches nor the sockets behind it.
std::optional<double> host_link_speed(const Inventory& inventory, const Device& device) {
  if (!device.pci || is_guest(inventory) || device.integrated == true) return std::nullopt;
  const PcieLink& link = device.pci->link;
  const auto own =
      link_speed(std::min(link.card_max_generation, link.slot_max_generation), link.max_width);
  // A switch above may be older or narrower than the card, by design.
  const auto& least = device.pci->narrowest_link;
  if (!least || find_by(device.pci->path, &PciBridge::address, least->address) == nullptr)
    return own;
  return std::min(own, link_speed(least->generation, least->width));
}

// A power cap or a clock setting excuses a low speed. Heat does not, since it is a fault itself.
bool was_only_capped(const std::vector<Slowdown>& reasons) {
  const bool capped =
      contains(reasons, Slowdown::power_cap) || contains(reasons, Slowdown::clock_setting);
  return capped && !contains(reasons, Slowdown::thermal_software) &&
         std::ranges::none_of(reasons, is_emergency);
}

// Why this speed says nothing of the device's health, if so.
OptionalText excuse_for(const Target& target, const TestResult& test) {
  if (target.is_shared()) return "it is shared";
  if (is_host_copy(test.name)) {
    if (!test.theoretical_speed) return "its link is not known";
    if (!target.trial.copied_undisturbed) return "it had no near CPU, or no link to itself";
    return std::nullopt;
  }
  const bool is_burn_in = test.name == TestName::burn_in;
  if (was_only_capped(is_burn_in ? target.outcome.slowdown_reasons : target.first_slowdowns)) {
    return "its power limit or a setting held it back";
  }
  return std::nullopt;
}

void judge_floor(TestResult& test) {
  if (!test.speed || *test.speed >= kSlowerThanAnyLink) return;
  test.mark(TestStatus::warning, format_speed(test.name, *test.speed) + " is slower than any link");
}

std::vector<double> like_speeds(const std::vector<Target>& targets, const Target& target,
                                const TestResult& test) {
  std::vector<double> speeds;
  for (const Target& other : targets) {
    const TestResult* same = find_by(other.outcome.tests, &TestResult::name, test.name);
    if (&other != &target && other.outcome.conditions == target.outcome.conditions &&
        same != nullptr && same->speed && same->theoretical_speed == test.theoretical_speed &&
        !excuse_for(other, *same)) {
      speeds.push_back(*same->speed);
    }
  }
  return speeds;
}

}  // namespace

void judge_speed(TestResult& test, double least_share, std::vector<double> like) {
  const double speed = test.speed.value_or(0);
  test.speed_judged = true;
  const auto warn = [&](double measure, std::string_view whose) {
    test.mark(TestStatus::warning,
              fmt::format("{} is {:.0f}% of {} {}", format_speed(test.name, speed),
                          100 * speed / measure, whose, format_speed(test.name, measure)));
  };
  if (test.theoretical_speed && speed < least_share * *test.theoretical_speed) {
    warn(*test.theoretical_speed, "the theoretical");
  }
  if (like.empty()) return;
  std::ranges::sort(like);
  const double usual = like[like.size() / 2];
  test.like_speed = usual;
  if (speed < kLeastOfLikeDevices * usual) warn(usual, "like devices'");
}

void judge_speeds(const Inventory& inventory, std::vector<Target>& targets) {
  for (Target& target : targets) {
    for (TestResult& test : target.outcome.tests) {
      if (is_host_copy(test.name))
        test.theoretical_speed = host_link_speed(inventory, target.device());
      if (!test.speed || target.unit.partition != nullptr) continue;
      const DeviceTraits traits = target.back_end->traits_of(target.device());
      if (test.name == TestName::fp32) fill(test.theoretical_speed, traits.fp32_speed);
      if (test.name == TestName::memory_read || test.name == TestName::memory_write)
        fill(test.theoretical_speed, traits.memory_speed);
    }
  }
  for (Target& target : targets) {
    for (TestResult& test : target.outcome.tests) {
      if (!test.speed || test.name == TestName::copy_between) continue;
      if (is_host_copy(test.name) && !target.is_shared()) judge_floor(test);
      if (const OptionalText excuse = excuse_for(target, test)) {
        test.speed_judged = false;
        fill(test.detail, "its speed is not judged: " + *excuse);
      } else {
        const double least_share =
            is_host_copy(test.name) ? target.back_end->least_share_of_link : kLeastOfTheoretical;
        judge_speed(test, least_share, like_speeds(targets, target, test));
      }
    }
  }
}

}  // namespace gpuinv
