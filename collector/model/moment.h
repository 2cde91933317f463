#pragma once

// When a report was made, as far as the collector can tell.

#include <limits>

#include "inventory/device.h"

namespace gpuinv::collector {

// Seconds since 1970, by the collector's clock.
using Timestamp = std::int64_t;

// How far an ordinary node's clock may be off.
inline constexpr Timestamp kClockError = 300;

// A thousand years, in milliseconds. A longer uptime counts as unknown.
inline constexpr std::int64_t kLongestUptime = std::int64_t{1} << 45;

// 2020. A clock that has lost its battery starts before that.
inline constexpr Timestamp kEarliestTime = 1'577'836'800;

// The end of what has not ended.
inline constexpr Timestamp kNever = std::numeric_limits<Timestamp>::max();

// The time to ask for the present by. It is after all that is stored, whatever a clock has done.
inline constexpr Timestamp kNow = kNever - 1;

struct Period {
  Timestamp from = 0;
  Timestamp to = 0;  // The first second after it.

  bool holds(Timestamp time) const { return from <= time && time < to; }
};

// A point in a node's life.
struct Moment {
  Timestamp at = 0;
  // Milliseconds that order the reports of different nodes, whose clocks never quite agree.
  std::int64_t rank = 0;
  std::optional<std::int64_t> uptime_ms;
};

// When the node had booted.
inline Timestamp boot_time(const Moment& moment) {
  return moment.at - moment.uptime_ms.value_or(0) / 1000;
}

inline std::int64_t now_in_ms() {
  return std::chrono::system_clock::now().time_since_epoch() / Duration(1);
}

// When a report reached the collector.
struct Arrival {
  std::int64_t clock_ms = 0;
  std::optional<Duration> waited;  // How long the report waited in the agent's queue, if it says.

  Timestamp time() const { return clock_ms / 1000; }

  // The same report now, after it has also waited within the collector.
  Arrival as_of_now() const {
    Arrival now{now_in_ms()};
    if (waited) now.waited = *waited + Duration(std::max<std::int64_t>(now.clock_ms - clock_ms, 0));
    return now;
  }
};

inline Arrival arrival_now(std::optional<Duration> waited = {}) { return {now_in_ms(), waited}; }
inline Timestamp now_stamp() { return arrival_now().time(); }
inline Timestamp seconds_in(Duration duration) { return duration / std::chrono::seconds(1); }

inline std::optional<Timestamp> parse_stamp(const std::string& text) {
  const auto time = parse_time(text);
  return time ? std::optional(time->time_since_epoch().count()) : std::nullopt;
}

inline std::string format_stamp(Timestamp time) { return format_time(Time(Time::duration(time))); }

}  // namespace gpuinv::collector
