#pragma once

#include "collector/store/database.h"

namespace gpuinv::collector {

inline constexpr std::int64_t kLayoutVersion = 2;

enum class Dialect { sqlite, postgresql };

// In a database that has none of them.
void create_tables(Database& database, Dialect dialect = Dialect::sqlite);

void require_known_version(std::int64_t version);

}  // namespace gpuinv::collector
