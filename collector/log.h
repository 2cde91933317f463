#pragma once

#include <cstdio>

#include "base/text.h"

namespace gpuinv::collector {

// One line on standard error, whatever a node put into the text. The journal adds the time.
inline void log_line(std::string_view text) {
  std::fputs(("gpuinv-collector: " + one_line(text) + '\n').c_str(), stderr);
}

}  // namespace gpuinv::collector
