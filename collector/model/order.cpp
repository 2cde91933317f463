#include "collector/model/order.h"

#include "base/find.h"

namespace gpuinv::collector {
namespace {

// Uptime is read at the start of a scan, and the report is dated at its end.
constexpr Timestamp kScanTime = 60;
// A report that only its node's clock dates must be this much older than the latest to count as
// late, since clocks do get set back.
constexpr Timestamp kClockStep = 3600;

bool uptimes_differ(const Moment& one, const Moment& other) {
  return one.uptime_ms && other.uptime_ms && one.uptime_ms != other.uptime_ms;
}

bool is_old_by_time(const ReportTime& report, const Entry& latest) {
  return report.is_known &&
         report.moment.at < latest.last.at - (report.is_told ? kScanTime : kClockStep);
}

// Whether its uptime has risen as much as time has passed since an earlier report arrived. That is
// so for a running machine, and not for old files that are posted.
bool keeps_pace(const ReportTime& report, std::optional<std::int64_t> uptime_ms, Timestamp heard) {
  if (report.is_told || !uptime_ms || !report.moment.uptime_ms) return false;
  const Timestamp passed = report.arrived - heard;
  const Timestamp lived = (*report.moment.uptime_ms - *uptime_ms) / 1000;
  return passed >= 2 && std::abs(lived - passed) <= 2 + std::min(passed / 10, kScanTime);
}

bool shows_life(const ReportTime& report, const OtherBoot& other_boot, const CurrentBoot& node) {
  if (!other_boot.uptime_ms || report.moment.uptime_ms <= other_boot.uptime_ms) return false;
  const Moment& latest = node.latest.last;
  // Within one boot its uptime has fallen, so only a clock that has gone on shows that it is new.
  const bool clock_went_on = report.boot_id == node.latest.boot_id
                                 ? report.collected_at > node.collected_at
                                 : report.collected_at >= node.collected_at;
  const bool is_new = report.is_told ? report.moment.rank > latest.rank
                                     : (report.is_known && report.moment.at > latest.at) ||
                                           (clock_went_on && report.moment.at >= latest.at);
  return other_boot.is_alive || is_new ||
         keeps_pace(report, other_boot.uptime_ms, other_boot.heard);
}

ReportOrder order_of_other_boot(const ReportTime& report, const CurrentBoot& node,
                                const std::optional<Entry>& earlier, bool is_clash_on) {
  const Moment& moment = report.moment;
  const Moment& latest = node.latest.last;
  const bool came_later = moment.rank >= latest.rank;
  if (!earlier) {
    if (!came_later) return ReportOrder::late;
    return is_clash_on && overlap(moment, latest) ? ReportOrder::clashing : ReportOrder::current;
  }
  const bool is_later = (report.is_known && moment.at > latest.at) ||
                        (came_later && (report.is_told || overlap(earlier->last, latest)));
  if (!is_later || moment.uptime_ms < earlier->last.uptime_ms) return ReportOrder::late;
  // A machine that was restored from a snapshot has lost uptime, so its boot seems to start later.
  const bool never_stopped = boot_time(moment) <= boot_time(earlier->last) + kScanTime;
  return never_stopped ? ReportOrder::returned : ReportOrder::current;
}

// By uptime within one boot, else by time.
bool is_before(const Moment& known, const Entry& entry, const ReportTime& report) {
  if (entry.boot_id == report.boot_id && uptimes_differ(known, report.moment)) {
    return known.uptime_ms < report.moment.uptime_ms;
  }
  return known.at <= report.moment.at;
}

Moment fit_between(const ReportTime& report, const Moment* lower, const Moment* upper,
                   const Moment* of_its_boot) {
  Moment moment = report.moment;
  const bool fits = report.is_known && (lower == nullptr || lower->at <= moment.at) &&
                    (upper == nullptr || moment.at <= upper->at);
  if (!fits && of_its_boot != nullptr && uptimes_differ(*of_its_boot, moment)) {
    moment.at = boot_time(*of_its_boot) + moment.uptime_ms.value_or(0) / 1000;
    moment.at = std::clamp<Timestamp>(moment.at, 0, report.arrived);
    moment.rank = moment.at * 1000;
  }
  if (upper != nullptr)
    moment = {std::min(moment.at, upper->at), std::min(moment.rank, upper->rank), moment.uptime_ms};
  if (lower != nullptr)
    moment = {std::max(moment.at, lower->at), std::max(moment.rank, lower->rank), moment.uptime_ms};
  return moment;
}

}  // namespace

ReportTime date_report(const ReportClock& origin, const Arrival& arrival) {
  const Timestamp now = arrival.time();
  ReportTime report_time{
      {now, arrival.clock_ms, origin.uptime_ms}, origin.boot_id, origin.collected_at, now};
  Moment& moment = report_time.moment;
  const auto clock = parse_stamp(origin.collected_at);
  if (arrival.waited && seconds_in(*arrival.waited) < now - kEarliestTime) {
    moment.rank -= arrival.waited->count();
    moment.at = moment.rank / 1000;
    report_time.is_known = report_time.is_told = true;
  } else if (clock && *clock >= kEarliestTime && *clock <= now + kClockError) {
    moment.at = std::min(*clock, now);
    if (moment.at < now - kClockError) moment.rank = moment.at * 1000;
    report_time.is_known = true;
  }
  return report_time;
}

ReportOrder order_of(const ReportTime& report, const CurrentBoot& node,
                     const std::optional<Entry>& earlier,
                     const std::vector<OtherBoot>& other_boots) {
  const Entry& latest = node.latest;
  const bool is_same_boot = report.boot_id == latest.boot_id;
  if (!report.boot_id || !latest.boot_id ||
      (is_same_boot && !uptimes_differ(report.moment, latest.last))) {
    return is_old_by_time(report, latest) ? ReportOrder::late : ReportOrder::current;
  }
  if (is_same_boot && report.moment.uptime_ms > latest.last.uptime_ms) return ReportOrder::current;

  const OtherBoot* other_boot = find_by(other_boots, &OtherBoot::boot_id, *report.boot_id);
  if (other_boot != nullptr && other_boot->is_alive && node.is_live) return ReportOrder::clashing;
  if (other_boot != nullptr && shows_life(report, *other_boot, node)) {
    return other_boot->is_contested && node.is_live ? ReportOrder::clashing : ReportOrder::revived;
  }
  if (is_same_boot) return ReportOrder::late;
  const bool is_clash_on = node.is_live && std::ranges::any_of(other_boots, &OtherBoot::is_alive);
  return order_of_other_boot(report, node, earlier, is_clash_on);
}

bool overlap(const Moment& one, const Moment& other) {
  return std::max(boot_time(one), boot_time(other)) + kScanTime < std::min(one.at, other.at);
}

Moment moment_after(const Entry& last, const ReportTime& report) {
  Moment moment = report.moment;
  if (moment.at < last.last.at && !report.is_told) {  // The node's clock is wrong, or has been.
    const bool continues =
        last.boot_id == report.boot_id && moment.uptime_ms >= last.last.uptime_ms;
    const Timestamp by_uptime = boot_time(last.last) + moment.uptime_ms.value_or(0) / 1000;
    moment.at = continues ? std::min(by_uptime, report.arrived) : report.arrived;
  }
  moment.at = std::max(moment.at, last.last.at);
  moment.rank = std::max({moment.rank, moment.at * 1000, last.last.rank + 1});
  return moment;
}

Entry no_later_than(Entry entry, const Arrival& arrival) {
  if (entry.last.at <= arrival.time() + kClockError) return entry;
  entry.last.at = arrival.time() - kClockError;
  entry.last.rank = entry.last.at * 1000;
  return entry;
}

bool predates(const ReportTime& report, const Entry& latest, const Moment& moment) {
  if (report.is_told) return report.moment.rank < moment.rank;
  const bool has_good_clock = latest.first.at >= latest.arrived - kClockError;
  return has_good_clock && report.is_known && report.moment.at < moment.at - kClockError;
}

void extend(Entry& entry, const Moment& moment) {
  entry.longest_gap = std::max(entry.longest_gap, moment.at - entry.last.at);
  entry.last = moment;
}

Entry split_off(Entry& entry, const Moment& moment, std::span<const Moment> heard) {
  const auto precedes = [](const Moment& one, const Moment& other) {
    return uptimes_differ(one, other) ? one.uptime_ms < other.uptime_ms : one.rank < other.rank;
  };
  Entry rest = entry;
  rest.id = 0;
  rest.report_id.reset();
  rest.first = entry.last;
  entry.last = entry.first;
  for (const Moment& one : heard) {
    if (precedes(entry.last, one) && precedes(one, moment)) entry.last = one;
    if (precedes(moment, one) && precedes(one, rest.first)) rest.first = one;
  }
  // The entry had no longer gap, so one of its reports must have come by then.
  if (const Timestamp excess = rest.first.at - moment.at - entry.longest_gap; excess > 0) {
    rest.first.at -= excess;
    rest.first.rank = std::max(rest.first.at * 1000, moment.rank);
    if (moment.uptime_ms) rest.first.uptime_ms = *moment.uptime_ms + entry.longest_gap * 1000 + 1;
  }
  entry.last.at = std::min(entry.last.at, moment.at);
  rest.first.at = std::max(rest.first.at, moment.at);
  return rest;
}

std::optional<Insertion> insertion_of_late(const ReportTime& report,
                                           std::span<const Entry> entries) {
  const auto is_own = [&](const Entry& entry) {
    return entry.kind == EntryKind::report && entry.boot_id == report.boot_id;
  };
  std::size_t from = 0;
  std::size_t to = entries.size();
  const bool is_known_boot = std::ranges::any_of(entries, is_own);
  while (is_known_boot && !is_own(entries[from])) ++from;
  while (is_known_boot && !is_own(entries[to - 1])) --to;
  std::size_t index = to;
  while (index > from && !is_before(entries[index - 1].first, entries[index - 1], report)) --index;

  const Entry* before = index > 0 ? &entries[index - 1] : nullptr;
  const Entry* after = index < entries.size() ? &entries[index] : nullptr;
  const bool follows_own = before != nullptr && is_own(*before);
  const bool is_within = before != nullptr && !is_before(before->last, *before, report);
  if (follows_own && is_within) {
    return Insertion{index, fit_between(report, &before->first, &before->last, &before->last),
                     true};
  }
  if (!is_known_boot && before != nullptr &&
      (is_within || after == nullptr || (after->boot_id && after->boot_id == before->boot_id))) {
    return std::nullopt;
  }
  const Moment* lower = before != nullptr ? &before->last : nullptr;
  const Moment* upper = after != nullptr ? &after->first : nullptr;
  const Moment* of_its_boot = follows_own ? lower : is_known_boot ? upper : nullptr;
  return Insertion{index, fit_between(report, lower, upper, of_its_boot)};
}

}  // namespace gpuinv::collector
