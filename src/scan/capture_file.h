#pragma once

// The capture format, which users store. Add fields freely, but keep the meaning of those it has.

#include "scan/source.h"

namespace gpuinv {

std::string print_capture(const Capture& capture, Sources sources);

// Throws Error for what is no capture, or one of another major version.
Capture parse_capture(std::string_view text, Sources sources);

// The same for a file ("-" is standard input); errors name it.
Capture read_capture(const Path& path, Sources sources);

// From {"probe": ..., "report": ...}, as a capture and the wire have it. Throws Error.
Answer decode_answer(const Json& json, const Source& source);

}  // namespace gpuinv
