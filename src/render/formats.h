#pragma once

// The table of file formats, which gpuinv and the agent share.

#include <span>

#include "config/config.h"
#include "inventory/document.h"

namespace gpuinv {

struct Rendered {
  std::string text;
  std::vector<std::string> warnings;
  // Set where the text also holds times or readings: a hash of what counts as a change in it.
  OptionalText essence;
};

// A file format that the CLI prints and the agent writes.
struct Format {
  std::string_view name;
  // A pure function. Throws Error where the node cannot be described in this format.
  Rendered (*render)(const Document&, const Config&);
  // A scheduler acts on it, so a blind scan must not replace it.
  bool for_scheduler = false;
};

std::span<const Format> formats();
const Format* find_format(std::string_view name);

}  // namespace gpuinv
