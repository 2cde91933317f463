#include "collector/upkeep.h"

#include <spdlog/spdlog.h>

#include "collector/ingest/actions.h"
#include "collector/ingest/publish.h"
#include "collector/store/entries.h"
#include "collector/store/incidents.h"
#include "collector/store/layout.h"

namespace gpuinv::collector {
namespace {

using namespace std::chrono_literals;

// The time by which inventories expire. It follows the clock, but after a leap of more than a day
// only at twice the pace of real time: a clock that is a year ahead must not erase a year.
Timestamp advance_expiry_clock(Database& database, Duration passed) {
  const Timestamp before = load_number(database, "clock");
  Timestamp now = now_stamp();
  if (before != 0 && now > before + seconds_in(24h)) now = before + 2 * seconds_in(passed);
  save_number(database, "clock", now);
  return now;
}

}  // namespace

void Upkeep::run() {
  const auto shared = service_.location.is_shared() ? service_.location.connect() : nullptr;
  std::string logged;
  for (auto next_round = Clock::now() + 1s; stop_.pop(1, 200ms);) {
    try {
      if (shared) service_.fleet.catch_up(*shared);
      if (Clock::now() < next_round) continue;
      next_round = Clock::now() + 1s;
      expire_inventories();
      note_silent_nodes();
      judge_speeds();
      expire_acknowledgements();
      logged.clear();
    } catch (const std::exception& error) {
      listening_since_ = Clock::now();
      if (logged != error.what())
        spdlog::warn("upkeep failed, and is tried again: {}", error.what());
      logged = error.what();
    }
  }
}

// No node counts as silent for a time in which the collector could not listen. A round that comes
// far too late shows that the process was stopped.
void Upkeep::note_silent_nodes() {
  constexpr std::size_t kAtOnce = 500;
  const Duration stale_after = service_.stale_after();
  const std::vector<NodeId> nodes = service_.fleet.newly_silent(stale_after, kAtOnce);
  const auto now = Clock::now();
  const auto pause = now - std::exchange(last_round_, now);
  if (pause > std::max<Duration>(stale_after / 4, 1500ms)) listening_since_ = now;
  if (nodes.empty() || now < listening_since_ + stale_after) return;
  service_.writer.commit([&](Database& database) {
    for (const NodeId node : nodes) note_silence(service_.transaction(database), node);
  });
}

// One node's test can show up another's card, so all are compared. That gets a tenth of the time.
void Upkeep::judge_speeds() {
  const auto start = Clock::now();
  const std::int64_t last_test = service_.read(last_test_id);
  const std::vector<std::string> ignore = service_.settings()->config.ignore;
  const bool has_changed = last_test != last_test_ || ignore != last_ignore_ ||
                           last_comparison_.is_missing_from(service_.fleet);
  if (!has_changed || start < next_comparison_) return;
  const SpeedComparison comparison = compare_speeds(service_.reader, service_.fleet, ignore);
  service_.peers = comparison.peers;
  for (const auto& node : comparison.slow_cards) {
    service_.writer.commit([&](Database& database) {
      judge_again(service_.transaction(database), node.first, node.second);
    });
  }
  last_comparison_ = comparison;
  last_test_ = last_test;
  last_ignore_ = ignore;
  next_comparison_ = start + 10 * (Clock::now() - start);
}

void Upkeep::expire_acknowledgements() {
  const auto nodes = service_.read(
      [](Database& database) { return nodes_with_expired_acknowledgement(database, now_stamp()); });
  if (nodes.empty()) return;
  service_.writer.commit([&](Database& database) {
    for (const NodeId node : nodes) review_acknowledgements(service_.transaction(database), node);
  });
}

// Its write also shows when a database that was in trouble works again, and when the commits of a
// PostgreSQL hang, which then still answers reads.
void Upkeep::expire_inventories() {
  const auto keep = service_.settings()->config.server.keep_inventories;
  const auto passed = std::chrono::duration_cast<Duration>(Clock::now() - last_expiry_);
  const Duration longest_rest = service_.location.is_shared() ? 2s : 10min;
  const Duration rest = std::min(keep.value_or(longest_rest), longest_rest);
  if (passed < rest && !has_more_to_expire_ && !service_.writer.trouble()) return;
  service_.writer.commit([&](Database& database) {
    const Timestamp now = advance_expiry_clock(database, passed);
    has_more_to_expire_ = keep && prune_bodies(database, now - seconds_in(*keep));
  });
  last_expiry_ = Clock::now();
}

}  // namespace gpuinv::collector
