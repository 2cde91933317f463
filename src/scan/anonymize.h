#pragma once

#include "scan/reports.h"

namespace gpuinv {

// Replaces the host name, boot id, serial numbers and UUIDs, each by the same stand-in wherever it
// occurs. Stand-ins are counted, not hashed, so nothing leads back to the real ones.
Capture anonymize(const Capture& capture);

}  // namespace gpuinv
