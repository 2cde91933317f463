#pragma once

// Where the fleet is kept: in a SQLite file, or in a PostgreSQL that collectors share. All of
// this throws Error.

#include "base/files.h"
#include "collector/store/database.h"

namespace gpuinv::collector {

// Takes the tables of an earlier version to today's, within a transaction.
using Upgrader = std::function<void(Database&, std::int64_t version)>;

class Location {
 public:
  // Makes the tables, or brings them up to date; those of a newer release are left untouched. No
  // other collector can have a file while this lives, which must outlive every connection.
  Location(const Path& db, const Upgrader& upgrade);

  // `patience` is how long PostgreSQL may take for one statement.
  std::unique_ptr<Database> connect(
      std::optional<Duration> patience = std::chrono::seconds(10)) const;

  // Other collectors may write to it.
  bool is_shared() const;
  // For the log: without a password.
  const std::string& label() const { return label_; }
  // A folder for request bodies that do not fit in memory.
  Path scratch_folder() const;

 private:
  Path db_;
  std::string label_;
  Descriptor claim_;
};

// Refuses a value that looks like a server's address, without quoting it: it may hold a password.
void require_file_name(const Path& db);

// Writes a new file that holds the database as it was at one moment, also while it is in use.
void back_up_database(const Path& file, const Path& target);

// Copies all of a SQLite file, which may be in use or of an earlier release, into a shared database
// that has no node yet.
void import_database(const Path& file, const Location& target, const Upgrader& upgrade);

}  // namespace gpuinv::collector
