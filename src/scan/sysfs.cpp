#include "scan/sysfs.h"

#include <unistd.h>

#include <algorithm>

namespace gpuinv {

std::optional<std::string> read_bytes(const Path& file) {
  if (!is_there(file)) return std::nullopt;  // Common, and far cheaper than the exception.
  try {
    return read_file(file, 16 * kMiB);
  } catch (const Error&) {
    return std::nullopt;
  }
}

OptionalText read_text(const Path& file) { return driver_text(read_bytes(file).value_or("")); }

std::vector<std::string> read_lines(const Path& file) {
  return split(read_bytes(file).value_or(""), "\n");
}

OptionalText value_of(const std::vector<std::string>& lines, std::string_view key, char separator) {
  for (const std::string_view line : lines) {
    const auto at = line.find(separator);
    if (at != std::string_view::npos && trim(line.substr(0, at)) == key) {
      return driver_text(line.substr(at + 1));
    }
  }
  return std::nullopt;
}

OptionalText link_name(const Path& link) {
  std::error_code ignored;
  return driver_text(std::filesystem::read_symlink(link, ignored).filename().string());
}

std::vector<int> numbered_entries(const Path& folder, std::string_view prefix) {
  std::vector<int> numbers;
  for (const std::string& name : list_folder(folder)) {
    if (!name.starts_with(prefix)) continue;
    if (const auto number = parse_count<int>(name.substr(prefix.size())))
      numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

bool is_there(const Path& path) { return access(path.c_str(), F_OK) == 0; }

Access access_to(const Path& device_file) {
  if (access(device_file.c_str(), R_OK | W_OK) == 0) return Access::granted;
  if (errno == ENOENT) return Access::missing;
  return errno == EPERM || errno == EACCES ? Access::denied : Access::unknown;
}

}  // namespace gpuinv
