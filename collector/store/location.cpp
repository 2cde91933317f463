#include "collector/store/location.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/text.h"
#include "collector/store/layout.h"
#include "config/config.h"

namespace gpuinv::collector {
namespace {

constexpr std::int64_t kApplicationId = 0x67707569;  // "gpui"
constexpr mode_t kDatabaseMode = 0640;

std::int64_t version_of(Database& database) {
  const bool is_empty = database.run("SELECT count(*) FROM sqlite_master") == 0;
  const std::int64_t version = database.run("PRAGMA user_version");
  if (version < 0 || (!is_empty && database.run("PRAGMA application_id") != kApplicationId)) {
    throw DatabaseError("it belongs to another program");
  }
  return version;
}

void require_known_version(std::int64_t version) {
  if (version <= kLayoutVersion) return;
  throw DatabaseError("it is version {}, from a newer release; this one reads up to version {}",
                      version, kLayoutVersion);
}

void prepare_file(Database& database, const Upgrader& upgrade) {
  const std::int64_t version = version_of(database);
  require_known_version(version);
  database.script("PRAGMA journal_mode = WAL");
  if (version == kLayoutVersion) return;
  database.transact(
      [&] {
        version == 0 ? create_tables(database) : upgrade(database, version);
        database.script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                    kApplicationId, kLayoutVersion));
      },
      Durability::on_disk);
}

void flush_to_disk(const Path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY));
  if (!file || fsync(file.get()) != 0) throw FileError("write", path, errno);
}

// Within a transaction, so that of two collectors that start together one does it.
void prepare_shared(Database& database, const Upgrader& upgrade) {
  if (database.run("SELECT current_setting('server_encoding') IN ('UTF8', 'SQL_ASCII')") == 0) {
    throw DatabaseError("its encoding must be UTF8");
  }
  if (database.run("SELECT to_regclass('numbers') IS NULL") != 0) {
    create_tables(database);
    save_number(database, "version", kLayoutVersion);
  }
  const std::int64_t version = load_number(database, "version");
  if (version == 0) throw DatabaseError("it belongs to another program");
  require_known_version(version);
  if (version == kLayoutVersion) return;
  upgrade(database, version);
  save_number(database, "version", kLayoutVersion);
}

void copy_table(Database& source, Database& target, const std::string& table) {
  std::vector<std::string> names;
  std::vector<std::string> types;
  Rows columns = source.query("SELECT name, type FROM pragma_table_info(?)", table);
  for (std::string name, type; columns.next(name, type);) {
    names.push_back(name);
    types.push_back(type);
  }
  const std::string list = join(names, ", ");
  const std::string insert =
      fmt::format("INSERT INTO {} ({}) VALUES {}", table, list, placeholders(names.size()));
  Rows rows = source.query(fmt::format("SELECT {} FROM {}", list, table));
  std::vector<std::optional<std::string>> cells(names.size());
  while (rows.next(std::span(cells))) {
    std::vector<SqlValue> values;
    for (const auto& cell : cells) {
      const bool is_blob = cell && types[values.size()] == "BLOB";
      is_blob ? add_sql_value(values, Blob{*cell}) : add_sql_value(values, cell);
    }
    target.execute(insert, values);
  }
  // Ids go on from the highest that was ever given.
  if (const auto last = source.run("SELECT seq FROM sqlite_sequence WHERE name = ?", table)) {
    target.run("SELECT setval(pg_get_serial_sequence(?, 'id'), ?)", table, last);
  }
}

void copy_tables(Database& source, Database& target) {
  if (target.run("SELECT count(*) FROM nodes") != 0) throw DatabaseError("it already has nodes");
  target.run("DELETE FROM numbers");
  for (const std::string& table :
       source
           .query("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
           .all<std::string>()) {
    copy_table(source, target, table);
  }
  save_number(target, "version", kLayoutVersion);
  target.script("ANALYZE");
}

}  // namespace

Location::Location(const Path& db, const Upgrader& upgrade) : db_(db) {
  if (!is_shared()) require_file_name(db);
  label_ = is_shared() ? label_of_postgresql(db) : std::filesystem::absolute(db).string();
  try {
    if (is_shared()) {
      const auto database = connect(std::nullopt);
      database->transact([&] { prepare_shared(*database, upgrade); }, Durability::on_disk);
      return;
    }
    claim_ = Descriptor(open(db.c_str(), O_RDWR | O_CREAT, kDatabaseMode));
    if (!claim_) throw FileError("open the database", db, errno);
    if (flock(claim_.get(), LOCK_EX | LOCK_NB) != 0)
      throw DatabaseError("another collector has it");
    prepare_file(*connect(), upgrade);
  } catch (const DatabaseError& error) {
    throw Error("cannot use the database {}: {}", label_, error.what());
  }
}

std::unique_ptr<Database> Location::connect(std::optional<Duration> patience) const {
  return is_shared() ? open_postgresql(db_, patience) : open_sqlite(db_);
}

bool Location::is_shared() const { return is_postgresql_url(db_.native()); }

Path Location::scratch_folder() const {
  return is_shared() ? std::filesystem::temp_directory_path() : Path(label_).parent_path();
}

void require_file_name(const Path& db) {
  const auto holds = [&](const char* part) { return db.native().find(part) != std::string::npos; };
  if (holds("://") || holds("password=")) {
    throw Error("`db` is neither a file's name nor a URL that begins with postgresql://");
  }
}

void back_up_database(const Path& file, const Path& target) {
  if (is_postgresql_url(file.native())) throw Error("pg_dump makes the backups of PostgreSQL");
  require_file_name(file);
  if (access(file.c_str(), R_OK) != 0) throw FileError("read the database", file, errno);
  if (access(target.c_str(), F_OK) == 0) throw FileError("write", target, EEXIST);
  const Path partial = std::filesystem::absolute(target) += fmt::format(".{}.partial", getpid());
  if (!Descriptor(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL, kDatabaseMode))) {
    throw FileError("write", target, errno);
  }
  try {
    const auto database = open_sqlite(file);
    version_of(*database);
    database->run("VACUUM INTO ?", partial.native());
    flush_to_disk(partial);
    std::filesystem::rename(partial, target);
    flush_to_disk(partial.parent_path());
  } catch (const std::exception& error) {
    unlink(partial.c_str());
    throw Error("cannot back up {} to {}: {}", file.string(), target.string(), error.what());
  }
}

void import_database(const Path& file, const Location& target, const Upgrader& upgrade) {
  // The copy is what gets upgraded, so the file stays fit for the release that wrote it.
  const Path copy = Path(file) += fmt::format(".{}.import", getpid());
  back_up_database(file, copy);
  const std::unique_ptr<const char, int (*)(const char*)> remover(copy.c_str(), unlink);
  const Location source(copy, upgrade);
  try {
    const auto database = target.connect(std::nullopt);
    database->transact([&] { copy_tables(*source.connect(), *database); }, Durability::on_disk);
  } catch (const DatabaseError& error) {
    throw Error("cannot copy {} into {}: {}", file.string(), target.label(), error.what());
  }
}

}  // namespace gpuinv::collector
