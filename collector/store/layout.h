#pragma once

// The tables, their indexes, and the version of that layout.

#include "collector/store/database.h"

namespace gpuinv::collector {

inline constexpr std::int64_t kLayoutVersion = 3;

// Creates the tables that the database lacks.
void create_tables(Database& database);

// Counters and other single numbers, by name. One that was never set is 0.
inline std::int64_t load_number(Database& database, std::string_view name) {
  return database.run("SELECT value FROM numbers WHERE name = ?", name);
}

inline void save_number(Database& database, std::string_view name, std::int64_t value) {
  database.run("INSERT INTO numbers VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = ?2",
               name, value);
}

inline std::int64_t next_number(Database& database, std::string_view name) {
  const std::int64_t next = load_number(database, name) + 1;
  save_number(database, name, next);
  return next;
}

}  // namespace gpuinv::collector
