#pragma once

#include <deque>
#include <mutex>

#include "agent/log.h"
#include "config/agent_settings.h"

namespace gpuinv {

// The reports that one collector has yet to acknowledge, oldest first. Each is a file
// SEQUENCE-FINGERPRINT.json.gz in the queue's folder; later releases must read that. Thread-safe.
class Spool {
 public:
  struct Report {
    std::string name;
    std::string gzipped;
    std::string text;
    std::optional<Duration> waited;  // Since its scan.
  };

  // Takes up what an earlier run left. `label` names the collector in the log.
  Spool(Path folder, std::string label);

  // Keeps every change, and the newest scan. A report that the disk refuses waits in memory.
  void push(const std::string& fingerprint, const std::string& gzipped, SpoolLimits limits);

  // The report at this place in the queue. Damaged files on the way are set aside. Throws FileError
  // while this process is short of descriptors or memory.
  std::optional<Report> peek(std::size_t position = 0);

  // Neither minds a report that push() has dropped meanwhile.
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
    std::optional<Duration> pushed;  // By the clock of the boot, unless an earlier run pushed it.
  };
  using Entries = std::deque<Entry>;

  void save_unsaved();
  void drop_past(SpoolLimits limits);
  void erase(const Entries::iterator& entry);
  void quarantine(const Entries::iterator& entry, const std::string& reason);

  Path folder_;
  std::string label_;
  mutable std::mutex mutex_;
  Entries entries_;
  std::uint64_t next_sequence_ = 1;
  std::size_t dropped_ = 0;
  std::size_t set_aside_ = 0;
  Trouble disk_;
};

// How many reports wait in a queue's folder.
std::size_t count_spooled(const Path& folder);

}  // namespace gpuinv
