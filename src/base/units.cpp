#include "base/units.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <span>

#include "base/error.h"
#include "base/text.h"

namespace gpuinv {
namespace {

struct Unit {
  std::string_view suffix;
  double factor;
};

constexpr std::array<Unit, 5> kTimeUnits{
    {{"d", 86400e3}, {"h", 3600e3}, {"m", 60e3}, {"s", 1e3}, {"ms", 1}}};
constexpr std::array<Unit, 13> kSizeUnits{{{"b", 1},
                                           {"k", 0x1p10},
                                           {"kib", 0x1p10},
                                           {"kb", 1e3},
                                           {"m", 0x1p20},
                                           {"mib", 0x1p20},
                                           {"mb", 1e6},
                                           {"g", 0x1p30},
                                           {"gib", 0x1p30},
                                           {"gb", 1e9},
                                           {"t", 0x1p40},
                                           {"tib", 0x1p40},
                                           {"tb", 1e12}}};
constexpr std::string_view kDigits = "0123456789.";

// Takes one number and its unit off the front of `text`.
std::optional<double> take_quantity(std::string_view& text, std::span<const Unit> units) {
  const auto number_end = std::min(text.find_first_not_of(kDigits), text.size());
  const auto unit_end = std::min(text.find_first_of(kDigits, number_end), text.size());
  double number = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + number_end, number);
  if (parsed.ec != std::errc{} || parsed.ptr != text.data() + number_end) return std::nullopt;
  const auto suffix = trim(text.substr(number_end, unit_end - number_end));
  const auto unit = std::ranges::find(units, suffix, &Unit::suffix);
  if (unit == units.end()) return std::nullopt;
  text.remove_prefix(unit_end);
  return number * unit->factor;
}

std::optional<Time> parse_time_or_date(std::string_view text, DayEdge edge) {
  const std::string whole(trim(text));
  if (whole.find('T') != std::string::npos) return parse_time(whole);
  return parse_time(whole + (edge == DayEdge::start ? "T00:00:00Z" : "T23:59:59Z"));
}

// A span needs its unit here, or 20260131 and a Unix time would pass for so many seconds.
std::chrono::seconds parse_span(std::string_view text, std::string_view example) try {
  if (trim(text).find_first_not_of("0123456789.") == std::string_view::npos) throw Error("no unit");
  return std::chrono::floor<std::chrono::seconds>(parse_duration(text));
} catch (const Error&) {
  throw Error("'{}' is not a date such as 2026-01-31, a time such as 2026-01-31T12:00:00Z, or {}",
              one_line(text), example);
}

bool is_shown_as(Bytes size, Bytes limit) {
  const std::string shown = format_size(limit);
  return format_size(size) == shown && parse_size(shown) == limit;
}

std::optional<int> parse_thousandths(const std::string& text) {
  char* end = nullptr;
  const double percent = std::strtod(text.c_str(), &end);
  if (end == text.c_str() || trim(end) != "%" || !(percent >= 0 && percent <= 100)) return {};
  return static_cast<int>(std::lround(percent * 10));
}

}  // namespace

Duration parse_duration(std::string_view text) {
  // Far enough from the limit of nanosecond clocks that adding it to one is safe.
  constexpr double kLongestMs = 36500 * 86400e3;
  std::string spelled(trim(text));
  if (spelled.find_first_not_of(kDigits) == std::string::npos) spelled += 's';
  double total_ms = 0;
  for (std::string_view rest = spelled; !rest.empty();) {
    const auto part = take_quantity(rest, kTimeUnits);
    if (!part) throw Error("'{}' is not a duration such as 30s, 5m or 1h", one_line(text));
    total_ms += *part;
  }
  if (total_ms > kLongestMs) throw Error("'{}' is longer than 100 years", one_line(text));
  return Duration(std::llround(total_ms));
}

std::string format_duration(Duration duration) {
  for (const Unit& unit : kTimeUnits) {
    const auto factor = static_cast<Duration::rep>(unit.factor);
    if (duration.count() != 0 && duration.count() % factor == 0) {
      return fmt::format("{}{}", duration.count() / factor, unit.suffix);
    }
  }
  return "0s";
}

Bytes parse_size(std::string_view text) {
  const std::string spelled = to_lower(trim(text));
  if (spelled == "0") return 0;
  std::string_view rest = spelled;
  const auto size = take_quantity(rest, kSizeUnits);
  if (!size || !rest.empty() || *size > 0x1p60) {
    throw Error("'{}' is not a size with a unit, such as 512MiB or 8GiB", one_line(text));
  }
  return std::llround(*size);
}

std::string format_size(Bytes size) {
  if (size < kGiB) return fmt::format("{} MiB", size / kMiB);
  return fmt::format("{:.1f} GiB", static_cast<double>(size) / kGiB);
}

Time current_time() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

Duration time_since_boot() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return std::chrono::seconds(now.tv_sec) + Duration(now.tv_nsec / 1'000'000);
}

std::string format_time(Time time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(time.time_since_epoch().count()));
}

std::optional<Time> parse_time(const std::string& text) {
  std::tm parts{};
  const char* end = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts);
  if (end != text.c_str() + text.size()) return std::nullopt;
  // The C library takes 31 February for a day in March, and 26 for the year 26.
  const std::chrono::year_month_day date{std::chrono::year(1900 + parts.tm_year),
                                         std::chrono::month(parts.tm_mon + 1),
                                         std::chrono::day(parts.tm_mday)};
  if (!date.ok() || date.year() < std::chrono::year(1000)) return std::nullopt;
  return Time(std::chrono::seconds(timegm(&parts)));
}

Time parse_time_or_age(std::string_view text, DayEdge edge, Time now) {
  const auto time = parse_time_or_date(text, edge);
  return time ? *time : now - parse_span(text, "an age such as 24h");
}

Time parse_deadline(std::string_view text, Time now) {
  const auto time = parse_time_or_date(text, DayEdge::end);
  return time ? *time : now + parse_span(text, "a span such as 7d");
}

bool is_at_least(Bytes size, Bytes limit) { return size >= limit || is_shown_as(size, limit); }

bool is_at_most(Bytes size, Bytes limit) { return size <= limit || is_shown_as(size, limit); }

Portion parse_node_limit(std::string_view text) {
  if (const auto count = parse_number<int>(text); count >= 0) return {.count = *count};
  if (const auto share = parse_thousandths(std::string(text))) return {.thousandths = *share};
  throw Error("'{}' is neither a number of nodes nor a share from 0% to 100%", one_line(text));
}

Portion parse_memory_reserve(std::string_view text) {
  if (!text.ends_with('%')) return {.count = parse_size(text)};
  const auto share = parse_thousandths(std::string(text));
  if (!share || share == 1000)
    throw Error("'{}' is no share from 0% to under 100%", one_line(text));
  return {.thousandths = *share};
}

}  // namespace gpuinv
