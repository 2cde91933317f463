#pragma once

// The times at the start of a saved log's lines.

#include "base/units.h"

namespace gpuinv {

// "123.456789", as milliseconds.
std::optional<std::int64_t> parse_uptime(std::string_view text);

// The date and time that the text starts with, as Unix seconds. Months are English.
std::optional<std::int64_t> parse_stamp(std::string_view text, Time now);

}  // namespace gpuinv
