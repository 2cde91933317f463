#pragma once

#include "base/files.h"

namespace gpuinv {

// write_atomically, with missing folders made, also those where a symlink leads. The Error that it
// throws says what would let the agent write there.
void store(const Path& path, std::string_view text, mode_t mode);

// Removes the temporary files that a killed writer left, if they are at least `age` old.
void sweep_temporaries(const Path& folder, Duration age);

}  // namespace gpuinv
