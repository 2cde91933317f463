#pragma once

// Healthy cards count errors too, over months. Only their rate tells.

#include "sources/node_memory/memory.h"

namespace gpuinv {

struct Sampling {
  double minutes_apart;
  int most;
};

// Adds it once the last is old enough, and drops those from before the counters started again.
void add_sample(std::vector<Sample>& samples, Sample now, const Sampling& sampling);

double minutes_since(const Sample& sample, std::int64_t clock_ms);

// Keeps a sample that is 10 to 20 minutes old, once there is one.
void take_sample(const Device& device, std::int64_t clock_ms, RememberedCard& card);

// Fills in the device's `errors_per_minute`, from the card's oldest sample to its latest. A quick
// scan reads no counters, and so goes by the agent's.
void fill_rates(const RememberedCard& card, std::int64_t clock_ms, Device& device);

}  // namespace gpuinv
