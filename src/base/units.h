#pragma once

// Sizes, durations, times and shares, with the forms in which people type and read them.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpuinv {

using Bytes = std::int64_t;
using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_seconds;

inline constexpr Bytes kKiB = 1024;
inline constexpr Bytes kMiB = 1024 * kKiB;
inline constexpr Bytes kGiB = 1024 * kMiB;

// "500ms", "1.5s", "5m", "1h30m", "7d"; a bare number is seconds. Throws Error.
Duration parse_duration(std::string_view text);
std::string format_duration(Duration duration);

// "512MiB", "8 GiB", "8G" (binary too), "2GB" (decimal), "0". Throws Error.
Bytes parse_size(std::string_view text);

// "79.6 GiB", for tables.
std::string format_size(Bytes size);

Time current_time();

// CLOCK_BOOTTIME, which all processes share and nobody can set.
Duration time_since_boot();

// "2026-01-31T12:00:00Z".
std::string format_time(Time time);
std::optional<Time> parse_time(const std::string& text);

// Whether a date without a time means the start or the end of that day, in UTC.
enum class DayEdge { start, end };

// "2026-01-31T12:00:00Z", "2026-01-31", or an age such as "24h". Throws Error.
Time parse_time_or_age(std::string_view text, DayEdge edge, Time now);

// The same, but a span such as "7d" lies ahead, and a date lasts to its end. Throws Error.
Time parse_deadline(std::string_view text, Time now);

// People copy a limit from what gpuinv has shown, which is rounded: a card of 179.06 GiB is shown
// as 179.1 GiB, and must meet that limit.
bool is_at_least(Bytes size, Bytes limit);
bool is_at_most(Bytes size, Bytes limit);

// An amount or a share: so many of a cluster's nodes, so much of the memory.
struct Portion {
  std::int64_t count = 0;
  int thousandths = 0;

  // Rounded down.
  template <class Number>
  Number of(Number whole) const {
    return static_cast<Number>(count + whole / 1000 * thousandths +
                               whole % 1000 * thousandths / 1000);
  }
};

// Both throw Error.
Portion parse_node_limit(std::string_view text);      // "12" or "20%".
Portion parse_memory_reserve(std::string_view text);  // "8GiB" or "2%".

}  // namespace gpuinv
