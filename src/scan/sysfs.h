#pragma once

// Reading /sys and /proc, where any file may be absent, empty, padded with NULs or fail on read.
// All of that means unknown.

#include "base/files.h"
#include "base/text.h"
#include "inventory/device.h"

namespace gpuinv {

std::optional<std::string> read_bytes(const Path& file);
OptionalText read_text(const Path& file);
std::vector<std::string> read_lines(const Path& file);

// Decimal and not negative: the kernel writes -1 for unknown.
template <class Number>
std::optional<Number> parse_count(const OptionalText& text) {
  const auto number = text ? parse_number<Number>(*text) : std::nullopt;
  return number >= Number{0} ? number : std::nullopt;
}

template <class Number>
std::optional<Number> read_count(const Path& file) {
  return parse_count<Number>(read_text(file));
}

// The value of the first line of the form "KEY SEPARATOR VALUE".
OptionalText value_of(const std::vector<std::string>& lines, std::string_view key, char separator);

// The last component of where a symlink points.
OptionalText link_name(const Path& link);

// The numbers N of a folder's entries that are named PREFIX + N, in rising order.
std::vector<int> numbered_entries(const Path& folder, std::string_view prefix);

bool is_there(const Path& path);

// Whether this process may open a device file.
enum class Access { unknown, granted, denied, missing };
constexpr auto names_of(Access) { return enum_names("unknown", "granted", "denied", "missing"); }

// Asks without opening the file, which would start the GPU. Device cgroups apply to this too.
Access access_to(const Path& device_file);

}  // namespace gpuinv
