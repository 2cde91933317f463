#pragma once

// What the critical incidents of a period have cost. Pure.

#include "collector/history/facts.h"

namespace gpuinv::collector {

struct Period {
  Timestamp from = 0;
  Timestamp to = 0;  // The first second after it.
};

// Incidents of one card that overlap or touch are one failure.
struct Loss {
  int failures = 0;  // Those that began in the period.
  std::int64_t gpu_seconds = 0;
};

// A card, or a node itself.
struct Offender {
  const Incident* latest = nullptr;  // With what the earlier ones knew of the card.
  std::vector<std::string> codes;
  Loss loss;
};

struct Losses {
  Loss total;
  // In these three, the most failures come first, and then the most time.
  std::vector<std::pair<OptionalText, Loss>> models;
  std::vector<Offender> cards;
  std::vector<Offender> nodes;
  Timestamp step = 0;
  std::vector<Loss> steps;  // From the period's start.
};

// An open incident lasts until `now`. While a node itself has one, the GPUs that were out of use at
// its start are lost. The result points into `critical`.
Losses losses_in(std::vector<Incident>& critical, Period period, Timestamp now);

}  // namespace gpuinv::collector
