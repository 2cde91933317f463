#include "sources/host/kernel.h"

#include <algorithm>

#include "scan/sysfs.h"

namespace gpuinv {

OptionalText read_boot_id(const Path& sysroot) {
  return read_text(sysroot / "proc/sys/kernel/random/boot_id");
}

std::optional<std::int64_t> read_uptime_ms(const Path& sysroot) {
  const std::string text = read_text(sysroot / "proc/uptime").value_or("");
  return parse_uptime(text.substr(0, text.find(' ')));
}

// The kernel lists the option only where it is on.
bool hides_processes(const Path& sysroot) {
  const std::string mounts = read_bytes(sysroot / "proc/self/mounts").value_or("");
  return mounts.find(",hidepid=") != std::string::npos;
}

std::optional<std::int64_t> parse_uptime(std::string_view text) {
  const auto point = text.find('.');
  if (point == std::string_view::npos) return std::nullopt;
  const auto seconds = parse_number<std::uint32_t>(text.substr(0, point));
  const std::string fraction(text.substr(point + 1));
  if (!seconds || !parse_number<std::uint64_t>(fraction)) return std::nullopt;
  return *seconds * std::int64_t{1000} +
         parse_number<int>((fraction + "00").substr(0, 3)).value_or(0);
}

// "... MemTotal:   24681184 kB", with the node's number in front in a NUMA node's file.
std::optional<Bytes> total_memory_in(const std::vector<std::string>& meminfo) {
  for (const std::string& line : meminfo) {
    const auto words = split(line, " :\t");
    const auto key = std::ranges::find(words, "MemTotal");
    if (key == words.end() || key + 1 == words.end()) continue;
    const auto size = parse_count<Bytes>(key[1]);
    if (size && *size < kGiB * kGiB / kKiB) return *size * kKiB;
  }
  return std::nullopt;
}

}  // namespace gpuinv
