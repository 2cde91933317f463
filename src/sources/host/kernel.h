#pragma once

// What the running kernel says of this boot and this machine.

#include "base/files.h"
#include "base/units.h"
#include "inventory/device.h"

namespace gpuinv {

OptionalText read_boot_id(const Path& sysroot);
std::optional<std::int64_t> read_uptime_ms(const Path& sysroot);

// Whether /proc keeps users from seeing each other's processes.
bool hides_processes(const Path& sysroot);

// "123.456789", as milliseconds.
std::optional<std::int64_t> parse_uptime(std::string_view text);

// From /proc/meminfo, or from a NUMA node's file of that name.
std::optional<Bytes> total_memory_in(const std::vector<std::string>& meminfo);

}  // namespace gpuinv
