#pragma once

// Counts the outages of a period, and the GPU time that they have cost. Pure.

#include <cmath>
#include <span>

#include "collector/model/stays.h"

namespace gpuinv::collector {

inline constexpr Timestamp kSecondsOfDay = 86'400;

// Critical incidents of one card that overlap or touch are one outage, and so one failure.
struct Loss {
  int failures = 0;  // The outages that began in the period.
  std::int64_t gpu_seconds = 0;

  double gpu_days() const {
    return std::round(1000.0 * static_cast<double>(gpu_seconds) / kSecondsOfDay) / 1000;
  }
};

struct ModelLoss : Loss {
  OptionalText model;
};

struct StepLoss : Loss {
  Timestamp from = 0;
};

// A card, or a node itself.
struct Offender {
  std::vector<std::int64_t> incidents;  // The oldest first.
  Loss loss;
};

struct Offenders {
  std::size_t total = 0;
  std::vector<Offender> worst;
};

struct Losses {
  Loss total;
  // In these three, the most failures come first, and then the most time.
  std::vector<ModelLoss> models;
  Offenders cards;
  Offenders nodes;
  Timestamp step = 0;
  std::vector<StepLoss> steps;
};

// An open incident lasts until `now`. While a node itself has one, the GPUs that were out of use at
// its start are lost.
Losses losses_in(std::span<const Failure* const> failures, Period period, Timestamp now,
                 std::size_t most_offenders);

}  // namespace gpuinv::collector
