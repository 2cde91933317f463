#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "agent/log.h"
#include "base/json.h"
#include "config/config.h"

namespace gpuinv {

// The reports that one collector has yet to acknowledge, oldest first. Each is a file
// SEQUENCE-FINGERPRINT.json.gz in the queue's folder; later releases must read that. Thread-safe.
class Spool {
 public:
  struct Scan {
    std::string fingerprint;
    std::string gzipped;
    std::shared_ptr<const Json> values;  // Its times and readings (inventory/moving.h).
  };

  struct Report {
    std::string name;
    std::string gzipped;
    std::string text;
    std::optional<Duration> waited;      // Since its scan.
    std::shared_ptr<const Json> values;  // Only the newest has them.
  };

  // Takes up what an earlier run left. `label` names the collector in the log.
  Spool(Path folder, std::string label);
  ~Spool();

  // Keeps every change, and the newest scan. A change is on disk when this returns, unless the disk
  // refuses it. A scan that changed nothing waits in memory until the spool ends.
  void push(const Scan& scan, SpoolLimits limits);

  // The report at this place in the queue. Damaged files on the way are set aside. Throws FileError
  // while this process is short of descriptors or memory.
  std::optional<Report> peek(std::size_t position = 0);

  // Both do nothing for a report that push() has dropped meanwhile.
  void remove(const Report& report);
  void set_aside(const Report& report, const std::string& reason);

  std::size_t size() const;

  // How many reports this object has set aside or dropped.
  std::size_t losses() const;

 private:
  struct Entry {
    std::string name;
    std::string fingerprint;
    Bytes size = 0;
    std::optional<std::string> unsaved;
    std::optional<Duration> pushed;  // Since boot. Unset for a report that an earlier run pushed.
    std::shared_ptr<const Json> values;
  };
  using Entries = std::deque<Entry>;

  enum class Saving { changes, all };

  void save_unsaved(Saving saving);
  void drop_past(SpoolLimits limits);
  void erase(const Entries::iterator& entry);
  void quarantine(const Entries::iterator& entry, const std::string& reason);

  Path folder_;
  std::string label_;
  mutable std::mutex mutex_;
  Entries entries_;
  std::string delivered_;  // The fingerprint that was acknowledged last.
  std::uint64_t next_sequence_ = 1;
  std::size_t dropped_ = 0;
  std::size_t set_aside_ = 0;
  Trouble disk_;
};

// How many reports wait in a queue's folder.
std::size_t count_spooled(const Path& folder);

}  // namespace gpuinv
