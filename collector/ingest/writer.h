#pragma once

#include <span>

#include "collector/queue.h"
#include "collector/store/store.h"

namespace gpuinv::collector {

struct Write {
  std::function<void(Store&)> apply;  // Runs again if its transaction is rolled back.
  std::function<void()> committed;
  std::function<void(const std::exception_ptr&)> failed;
};

// The one thread that writes. All that came in during one commit shares the next.
class Writer {
 public:
  Writer(const Path& file, std::optional<Duration> keep_inventories);
  ~Writer() { queue_.close(); }

  // Waits while the writer is far behind.
  void submit(Write write) { queue_.push(std::move(write)); }

 private:
  void run();
  void commit(std::span<const Write> writes);
  bool prune();

  Store store_;
  std::optional<Duration> keep_inventories_;
  Queue<Write> queue_;
  std::jthread thread_;
};

}  // namespace gpuinv::collector
