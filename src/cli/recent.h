#pragma once

#include "inventory/document.h"
#include "inventory/sources.h"

namespace gpuinv {

// The agent's last inventory, if it is no older than `max_age` and the probes of `sources` ran for
// it. Nothing otherwise, also where the file is missing or damaged: the caller then scans.
std::optional<Document> recent_document(const Path& file, Duration max_age, Sources sources,
                                        const Path& sysroot);

}  // namespace gpuinv
