#include "collector/ingest/writer.h"

#include "collector/fleet/fleet.h"
#include "collector/log.h"

namespace gpuinv::collector {
namespace {

constexpr std::size_t kLargestGroup = 128;
// Each commit waits for the disk and wakes the network's thread, so a crowd shares fewer of them.
constexpr std::chrono::milliseconds kGatheringTime(40);

}  // namespace

Writer::Writer(const Path& file, std::optional<Duration> keep_inventories)
    : store_(file),
      keep_inventories_(keep_inventories),
      queue_(kLargestGroup),
      thread_([this] { run(); }) {}

void Writer::run() {
  using std::chrono::steady_clock;
  constexpr std::chrono::seconds kPause(1);
  auto next_pruning = steady_clock::now();
  while (const auto writes = queue_.pop(kLargestGroup, kPause)) {
    if (!writes->empty()) commit(*writes);
    if (writes->size() > 1 && writes->size() < kLargestGroup / 2) {
      std::this_thread::sleep_for(kGatheringTime);
    }
    if (keep_inventories_ && steady_clock::now() >= next_pruning) {
      const Duration rest = std::min<Duration>(*keep_inventories_, std::chrono::minutes(1));
      next_pruning = steady_clock::now() + (prune() ? Duration() : rest);
    }
  }
}

void Writer::commit(std::span<const Write> writes) {
  try {
    store_.transact([&] {
      for (const Write& write : writes) write.apply(store_);
    });
  } catch (const std::exception&) {
    if (writes.size() == 1) return writes.front().failed(std::current_exception());
    // One write that cannot be stored must not take the others with it.
    for (const Write& write : writes) commit({&write, 1});
    return;
  }
  for (const Write& write : writes) write.committed();
}

bool Writer::prune() {
  try {
    return store_.prune_inventories(now_stamp() - *keep_inventories_ / std::chrono::seconds(1));
  } catch (const DatabaseError& error) {
    log_line(fmt::format("cannot remove old inventories: {}", error.what()));
    return false;
  }
}

}  // namespace gpuinv::collector
