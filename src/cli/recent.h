#pragma once

#include "inventory/document.h"
#include "scan/scanner.h"

namespace gpuinv {

// The agent's last inventory, if it is no older than `max_age` and holds all that this scan would
// ask. Nothing otherwise, also where the file is missing or damaged: the caller then scans.
std::optional<Document> recent_document(const Path& file, Duration max_age,
                                        const ScanOptions& scan);

}  // namespace gpuinv
