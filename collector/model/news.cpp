#include "collector/model/news.h"

#include <fmt/core.h>

#include <set>
#include <utility>

namespace gpuinv::collector {
namespace {

constexpr int kTimesOfFlapping = 3;
constexpr Timestamp kCalmTime = 3600;

// The parts of an alarm whose change may be news.
auto standing_of(const Alarm& alarm) {
  return std::tie(alarm.id, alarm.node, alarm.finding.device, alarm.finding.severity,
                  alarm.further_faults, alarm.ended_at, alarm.is_acknowledged);
}

bool is_worse(const Alarm& after, const Alarm& before) {
  return after.finding.severity > before.finding.severity ||
         (after.id == before.id && after.further_faults > before.further_faults);
}

// Whether it is an earlier occurrence than the one that the watch has.
bool is_overtaken(const Alarm& alarm, const Watch& watch) {
  return alarm.ended_at &&
         std::pair(alarm.started_at, alarm.id) < std::pair(watch.alarm.started_at, watch.alarm.id);
}

// Brings watches up to date, and queues the notices that follow from that.
class WatchUpdater {
 public:
  WatchUpdater(ReceiverState& state, Timestamp now) : state_(state), now_(now) {}

  void follow(Watch& watch, Alarm alarm) {
    const bool is_same = watch.times > 0 && watch.alarm.id == alarm.id;
    // A node's return ends the acknowledgement of its silence along with the silence.
    if (is_same && alarm.ended_at && !is_worse(alarm, watch.alarm))
      alarm.is_acknowledged |= watch.alarm.is_acknowledged;
    if (is_same && standing_of(watch.alarm) == standing_of(alarm)) return;
    has_changed = true;
    const Alarm before = std::exchange(watch.alarm, std::move(alarm));
    const Alarm& after = watch.alarm;
    if (!is_same) ++watch.times;
    const bool was_listed = watch.is_told && !before.is_acknowledged;
    const bool is_other = before.node != after.node ||
                          before.finding.device != after.finding.device ||
                          before.finding.severity != after.finding.severity;
    if (was_listed && (is_other || after.is_acknowledged))
      state_.unsent.push_back({News::lifted, before});
    if (after.is_acknowledged) return end_if_over(watch);
    if (!watch.is_told) {
      tell(watch, watch.times >= kTimesOfFlapping ? News::flapping : News::started);
    } else if (is_worse(after, before)) {
      tell(watch, News::worsened);
    } else if (before.is_acknowledged) {
      tell(watch, is_same ? News::unacknowledged : News::started);
    }
    end_if_over(watch);
  }

  void end_if_over(Watch& watch) {
    const bool may_return =
        watch.times >= kTimesOfFlapping && watch.alarm.outcome == Ending::recovered;
    if (watch.is_told && watch.alarm.ended_at && (!may_return || is_calm(watch)))
      tell(watch, News::ended);
  }

  bool is_calm(const Watch& watch) const {
    return watch.alarm.ended_at.value_or(now_) + kCalmTime <= now_;
  }

  bool has_changed = false;

 private:
  void tell(Watch& watch, News news) {
    state_.unsent.push_back({news, watch.alarm, watch.times});
    watch.is_told = news != News::ended;
    has_changed = true;
  }

  ReceiverState& state_;
  Timestamp now_;
};

}  // namespace

std::vector<std::int64_t> awaited_ids(const ReceiverState& state) {
  std::vector<std::int64_t> ids;
  for (const auto& [key, watch] : state.watches) {
    if (!watch.alarm.ended_at) ids.push_back(watch.alarm.id);
  }
  return ids;
}

bool take_in(ReceiverState& state, std::vector<Incident> incidents, Timestamp now) {
  const bool is_first = state.gathered_at == 0;
  const Timestamp horizon = is_first ? now + 1 : state.gathered_at - kOldNews;
  // These are found by their id, since a card's id can change while its incident lasts.
  std::map<std::int64_t, Watch*> awaited;
  for (auto& [key, watch] : state.watches) {
    if (!watch.alarm.ended_at) awaited[watch.alarm.id] = &watch;
  }
  std::ranges::sort(incidents, {},
                    [](const Incident& one) { return std::pair(one.started_at, one.id); });
  WatchUpdater updater(state, now);
  std::set<std::int64_t> seen;
  for (const Incident& incident : incidents) {
    Alarm alarm = alarm_of(incident);
    if (!seen.insert(alarm.id).second) continue;
    if (const auto known = awaited.extract(alarm.id)) {
      updater.follow(*known.mapped(), std::move(alarm));
    } else if (alarm.ended_at.value_or(horizon) >= horizon) {
      Watch& watch =
          state.watches[fmt::format("{} {}", incident.node_id, subject_of(alarm.finding))];
      if (!is_overtaken(alarm, watch)) updater.follow(watch, std::move(alarm));
    }
  }
  // Those that were awaited and are no longer in the database have been erased.
  for (const auto& [id, watch] : awaited) {
    if (watch->alarm.id != id) continue;
    Alarm erased = watch->alarm;
    erased.ended_at = now;
    updater.follow(*watch, std::move(erased));
  }
  for (auto& [key, watch] : state.watches) updater.end_if_over(watch);
  std::erase_if(state.watches, [&](const auto& entry) { return updater.is_calm(entry.second); });
  state.gathered_at = now;
  return updater.has_changed || is_first;
}

}  // namespace gpuinv::collector
