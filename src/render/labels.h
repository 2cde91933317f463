#pragma once

#include "render/formats.h"

namespace gpuinv {

// A Node Feature Discovery file, with our labels or GPU Feature Discovery's.
Rendered render_labels(const Document& document, const Config& config);

}  // namespace gpuinv
