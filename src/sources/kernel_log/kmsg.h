#pragma once

// Reads the kernel's ring of records one by one, without waiting for new ones.

#include "base/files.h"

namespace gpuinv {

struct KernelRecord {
  bool is_the_kernels = false;  // What a process writes to the log never gets facility 0.
  std::int64_t sequence = 0;
  std::int64_t uptime_ms = 0;
  std::string_view message;
};

// "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;MESSAGE".
std::optional<KernelRecord> parse_record(std::string_view line);

// /dev/kmsg, from its oldest record. A plain file of the same records stands in for it.
class Kmsg {
 public:
  // Throws FileError.
  explicit Kmsg(Path path);

  // Nothing once all has been read. The message lasts until the next call. Records that were
  // overwritten show as a gap in the sequence. Throws FileError.
  std::optional<KernelRecord> next();

  void skip_to_end();

  bool is_plain_file() const { return is_plain_file_; }
  int descriptor() const { return file_.get(); }

 private:
  bool read_more();

  Path path_;
  Descriptor file_;
  bool is_plain_file_ = false;
  std::string buffer_;
  std::size_t taken_ = 0;
};

}  // namespace gpuinv
