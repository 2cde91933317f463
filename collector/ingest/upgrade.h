#pragma once

#include "collector/store/database.h"
#include "config/config.h"

namespace gpuinv::collector {

// Takes a database of version 1 to today's layout. Its events and inventories keep their ids. Stays
// and incidents are derived anew from the inventories, and taken over where those are gone.
void upgrade_from_version_1(Database& database, const Config& config);

}  // namespace gpuinv::collector
