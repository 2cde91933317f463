#include "sources/node_memory/rates.h"

#include <algorithm>
#include <cmath>

#include "sources/node_memory/source.h"

namespace gpuinv {
namespace {

constexpr double kMinutesApart = 10;

// Its advice is that of the counter.
constexpr FindingKind kErrorRate{"error_rate", Severity::warning, Effect::degrades, {}};

struct ErrorCounter {
  std::string_view name;  // As in the readings.
  std::optional<std::int64_t> Readings::*count;
  double most_per_minute;
  std::string_view words;
  std::string_view advice;
};

constexpr ErrorCounter kErrorCounters[] = {
    {"corrected_errors", &Readings::corrected_errors, 100, "corrected memory errors",
     "When the GPU is idle, reset it and run `gpuinv test`. If it goes on, replace the card. Run "
     "`gpuinv pause` before a reset."},
    {"pcie_replays", &Readings::pcie_replays, 31, "PCIe replays",
     "When the node is idle, reseat the card and its riser."},
    {"link_errors", &Readings::link_errors, 1, "NVLink or XGMI errors",
     "When the node is idle, reset its GPUs. If it goes on, have the links' bridges or board "
     "checked. Run `gpuinv pause` before a reset."},
};

void check_error_rates(const Inventory& inventory, Findings& findings) {
  for (const Device& device : inventory.devices) {
    const auto& rates = device.readings.errors_per_minute;
    for (const ErrorCounter& counter : kErrorCounters) {
      const auto rate = rates.find(counter.name);
      if (rate == rates.end() || rate->second <= counter.most_per_minute) continue;
      findings
          .add(kErrorRate, &device, fmt::format("{:.1f} {} a minute", rate->second, counter.words))
          .advice = counter.advice;
    }
  }
}

}  // namespace

const HealthRule kErrorRateRule{check_error_rates, {&kErrorRate}};

double minutes_since(const Sample& sample, std::int64_t clock_ms) {
  return (static_cast<double>(clock_ms) - static_cast<double>(sample.clock_ms)) / 60e3;
}

void add_sample(std::vector<Sample>& samples, Sample now, const Sampling& sampling) {
  if (now.counts.empty()) return;
  // A reset, or a driver that was loaded anew, starts the counters again.
  std::erase_if(samples, [&](const Sample& sample) {
    return sample.clock_ms > now.clock_ms ||
           std::ranges::any_of(sample.counts, [&](const auto& then) {
             const auto count = now.counts.find(then.first);
             return count != now.counts.end() && count->second < then.second;
           });
  });
  if (!samples.empty() && minutes_since(samples.back(), now.clock_ms) < sampling.minutes_apart)
    return;
  if (std::ssize(samples) >= sampling.most) samples.erase(samples.begin());
  samples.push_back(std::move(now));
}

void take_sample(const Device& device, std::int64_t clock_ms, RememberedCard& card) {
  Sample now{clock_ms};
  for (const ErrorCounter& counter : kErrorCounters) {
    if (const auto count = device.readings.*counter.count) now.counts.emplace(counter.name, *count);
  }
  if (now.counts.empty()) return;
  card.latest = now;
  add_sample(card.samples, std::move(now), {kMinutesApart, 2});
}

void fill_rates(const RememberedCard& card, std::int64_t clock_ms, Device& device) {
  if (card.samples.empty() || !card.latest ||
      minutes_since(*card.latest, clock_ms) > 2 * kMinutesApart)
    return;
  const Sample& then = card.samples.front();
  const double minutes = minutes_since(then, card.latest->clock_ms);
  for (const auto& [name, count] : card.latest->counts) {
    const auto before = then.counts.find(name);
    if (before == then.counts.end() || (minutes == 0 && count == before->second)) continue;
    // A few errors in a few seconds are no rate yet.
    const double rate =
        (static_cast<double>(count) - static_cast<double>(before->second)) / std::max(minutes, 1.0);
    device.readings.errors_per_minute.emplace(name, std::round(std::max(rate, 0.0) * 100) / 100);
  }
}

}  // namespace gpuinv
