#pragma once

#include "collector/store/database.h"

namespace gpuinv::collector {

inline constexpr std::int64_t kLayoutVersion = 2;

// In a database that has none of them.
void create_tables(Database& database);

}  // namespace gpuinv::collector
