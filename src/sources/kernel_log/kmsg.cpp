#include "sources/kernel_log/kmsg.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <array>
#include <cerrno>

#include "sources/kernel_log/reading.h"

namespace gpuinv {

std::optional<KernelRecord> parse_record(std::string_view line) {
  std::array<std::int64_t, 3> numbers{};
  for (std::int64_t& number : numbers) {
    const auto taken = take_number<std::int64_t>(line);
    if (!taken || !take(line, ",")) return std::nullopt;
    number = *taken;
  }
  const auto [priority, sequence, microseconds] = numbers;
  if (sequence == INT64_MAX || !take_until(line, ";")) return std::nullopt;
  return KernelRecord{priority >> 3 == 0, sequence, microseconds / 1000, trim(line)};
}

Kmsg::Kmsg(Path path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  struct stat status {};
  if (!file_ || fstat(file_.get(), &status) != 0) throw FileError("read", path_, errno);
  is_plain_file_ = S_ISREG(status.st_mode);
  // A container may have /dev/null or its console there, which would read as a clean log.
  if (!is_plain_file_ && (!S_ISCHR(status.st_mode) || status.st_rdev != makedev(1, 11))) {
    throw FileError("read", path_, ENODEV);
  }
}

bool Kmsg::read_more() {
  std::array<char, 16384> block;  // The kernel skips a record that does not fit.
  buffer_.erase(0, std::exchange(taken_, 0));
  if (buffer_.size() > block.size()) buffer_.clear();  // No record is so long.
  while (true) {
    const auto size = read(file_.get(), block.data(), block.size());
    if (size > 0) buffer_.append(block.data(), size);
    if (size >= 0 || errno == EAGAIN) return size > 0;
    if (errno != EPIPE && errno != EINTR) throw FileError("read", path_, errno);
  }
}

std::optional<KernelRecord> Kmsg::next() {
  while (true) {
    std::string_view rest = std::string_view(buffer_).substr(taken_);
    auto line = take_until(rest, "\n");
    if (!line && read_more()) continue;
    if (!line && buffer_.empty()) return std::nullopt;
    if (!line) line = buffer_;  // A file need not end in a newline.
    taken_ = std::min(taken_ + line->size() + 1, buffer_.size());
    if (auto record = parse_record(*line)) return record;  // Else it is a record's " KEY=VALUE".
  }
}

void Kmsg::skip_to_end() { lseek(file_.get(), 0, SEEK_END); }

}  // namespace gpuinv
