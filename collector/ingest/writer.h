#pragma once

#include <span>

#include "collector/queue.h"
#include "collector/store/database.h"

namespace gpuinv::collector {

struct Write {
  std::function<void(Database&)> apply;  // Runs again if its transaction is rolled back.
  std::function<void()> committed;
  std::function<void(const std::exception_ptr&)> failed;
};

// The one thread that writes. All that came in during one commit shares the next.
class Writer {
 public:
  // `after_commit` runs before any write hears of its commit.
  Writer(std::unique_ptr<Database> database, std::function<void(Database&)> after_commit);
  ~Writer() { queue_.close(); }

  // Waits while the writer is far behind.
  void submit(Write write) { queue_.push(std::move(write)); }

  // Waits for the commit, and throws what kept it from that.
  void commit(std::function<void(Database&)> apply);

  // Why the database took no write, until it takes one.
  std::optional<std::string> trouble() const;

 private:
  void run();
  void commit_group(std::span<const Write> writes);
  void note_trouble(std::optional<std::string> cause);

  std::unique_ptr<Database> database_;
  std::function<void(Database&)> after_commit_;
  mutable std::mutex mutex_;
  std::optional<std::string> trouble_;
  Queue<Write> queue_;
  std::jthread thread_;
};

}  // namespace gpuinv::collector
