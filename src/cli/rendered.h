#pragma once

#include "cli/session.h"
#include "render/formats.h"

namespace gpuinv {

// The warnings go to standard error, and the text is the command's result.
inline void print_rendered(const Session& session, const Rendered& rendered) {
  for (const std::string& warning : rendered.warnings) complain("warning: " + warning);
  session.print(rendered.text);
}

}  // namespace gpuinv
