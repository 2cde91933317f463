#pragma once

#include "base/files.h"
#include "scan/reports.h"

namespace gpuinv {

std::string print_capture(const Capture& capture);

// Throws Error for what is no capture, or one of another major version.
Capture parse_capture(std::string_view text);

// The same for a file ("-" is standard input); errors name it.
Capture read_capture(const Path& path);

}  // namespace gpuinv
