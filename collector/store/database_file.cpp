#include "collector/store/database_file.h"

#include <fcntl.h>
#include <sys/file.h>

#include "collector/store/sqlite.h"

namespace gpuinv::collector {
namespace {

constexpr std::int64_t kApplicationId = 0x67707569;  // "gpui"
constexpr mode_t kDatabaseMode = 0640;

// Step N takes a database from version N to N + 1. Once released, a step never changes.
constexpr const char* kMigrations[] = {R"(
  -- summary and ledger are gzipped JSON: see records.cpp.
  CREATE TABLE nodes (node TEXT PRIMARY KEY, summary BLOB NOT NULL, ledger BLOB NOT NULL);
  CREATE TABLE boots (node TEXT, boot_id TEXT, PRIMARY KEY (node, boot_id)) WITHOUT ROWID;
  CREATE TABLE receipts (node TEXT, report_id TEXT, number INTEGER NOT NULL,
                         PRIMARY KEY (node, report_id)) WITHOUT ROWID;

  -- A row for each state that a node was in. body is the last report of that state, gzipped.
  CREATE TABLE inventories (id INTEGER PRIMARY KEY AUTOINCREMENT, node TEXT NOT NULL,
                            first_report_id TEXT NOT NULL, since INTEGER NOT NULL, until INTEGER,
                            body BLOB NOT NULL);
  CREATE UNIQUE INDEX inventories_of_node ON inventories (node, first_report_id);
  CREATE UNIQUE INDEX latest_inventories ON inventories (node) WHERE until IS NULL;
  CREATE INDEX old_inventories ON inventories (until) WHERE until IS NOT NULL;

  CREATE TABLE events (id INTEGER PRIMARY KEY, time INTEGER NOT NULL, node TEXT NOT NULL,
                       kind TEXT NOT NULL, device TEXT, before TEXT, after TEXT, severity TEXT,
                       from_node TEXT, message TEXT NOT NULL);
  CREATE INDEX events_of_node ON events (node);
  CREATE INDEX events_of_kind ON events (kind);
  CREATE INDEX events_of_device ON events (device) WHERE device IS NOT NULL;
  CREATE INDEX events_of_replaced ON events (before) WHERE kind = 'device_replaced';

  CREATE TABLE placements (id INTEGER PRIMARY KEY, device TEXT NOT NULL, node TEXT NOT NULL,
                           name TEXT, serial TEXT, address TEXT, since INTEGER NOT NULL,
                           until INTEGER);
  CREATE INDEX placements_of_device ON placements (device);
  CREATE INDEX placements_of_serial ON placements (serial) WHERE serial IS NOT NULL;
  CREATE INDEX present_placements ON placements (node) WHERE until IS NULL;
)"};

std::int64_t version_of(Database& database) {
  const bool is_empty = database.run("SELECT count(*) FROM sqlite_master") == 0;
  const std::int64_t version = database.run("PRAGMA user_version");
  if (version < 0 || (!is_empty && database.run("PRAGMA application_id") != kApplicationId)) {
    throw DatabaseError("it belongs to another program");
  }
  return version;
}

void migrate(Database& database) {
  std::int64_t version = version_of(database);
  if (version > std::ssize(kMigrations)) {
    throw DatabaseError("it is version {}, from a newer release; this one reads up to version {}",
                        version, std::size(kMigrations));
  }
  database.script("PRAGMA journal_mode = WAL");
  for (; version < std::ssize(kMigrations); ++version) {
    database.script(
        fmt::format("BEGIN; {} PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT",
                    kMigrations[version], kApplicationId, version + 1));
  }
}

void flush_to_disk(const Path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY));
  if (!file || fsync(file.get()) != 0) throw FileError("write", path, errno);
}

}  // namespace

Descriptor claim_database(const Path& file) {
  Descriptor claim(open(file.c_str(), O_RDWR | O_CREAT, kDatabaseMode));
  if (!claim) throw FileError("open the database", file, errno);
  try {
    if (flock(claim.get(), LOCK_EX | LOCK_NB) != 0) throw DatabaseError("another collector has it");
    Database database(file);
    migrate(database);
  } catch (const DatabaseError& error) {
    throw Error("cannot use the database {}: {}", file.string(), error.what());
  }
  return claim;
}

void back_up_database(const Path& file, const Path& target) {
  if (access(file.c_str(), R_OK) != 0) throw FileError("read the database", file, errno);
  if (access(target.c_str(), F_OK) == 0) throw FileError("write", target, EEXIST);
  const Path partial = std::filesystem::absolute(target) += fmt::format(".{}.partial", getpid());
  if (!Descriptor(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL, kDatabaseMode))) {
    throw FileError("write", target, errno);
  }
  try {
    Database database(file);
    version_of(database);
    database.run("VACUUM INTO ?", partial.native());
    flush_to_disk(partial);
    std::filesystem::rename(partial, target);
    flush_to_disk(partial.parent_path());
  } catch (const std::exception& error) {
    unlink(partial.c_str());
    throw Error("cannot back up {} to {}: {}", file.string(), target.string(), error.what());
  }
}

}  // namespace gpuinv::collector
