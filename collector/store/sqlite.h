#pragma once

// A thin layer over SQLite: values are always bound, and every failure is thrown.

#include <map>
#include <memory>
#include <optional>

#include "base/files.h"

struct sqlite3;
struct sqlite3_stmt;

namespace gpuinv::collector {

class DatabaseError : public Error {
 public:
  using Error::Error;
};

struct Blob {
  std::string_view bytes;
};

// One run of a prepared statement.
class Rows {
 public:
  explicit Rows(sqlite3_stmt* statement);

  void bind(std::int64_t value);
  void bind(std::string_view value);
  void bind(Blob value);
  template <class T>
  void bind(const std::optional<T>& value) {
    if (value) return bind(*value);
    ++bound_;
  }

  // Moves to the next row, and reads its columns into the arguments.
  template <class... Columns>
  bool next(Columns&... columns) {
    if (!step()) return false;
    [[maybe_unused]] int index = 0;
    (read(index++, columns), ...);
    return true;
  }

 private:
  bool step();
  bool is_null(int column) const;
  void read(int column, std::int64_t& value) const;
  void read(int column, std::string& value) const;
  template <class T>
  void read(int column, std::optional<T>& value) const {
    value.reset();
    if (!is_null(column)) read(column, value.emplace());
  }

  std::unique_ptr<sqlite3_stmt, void (*)(sqlite3_stmt*)> statement_;
  int bound_ = 0;
};

// For one thread at a time.
class Database {
 public:
  // The file must exist; an empty one is an empty database.
  explicit Database(const Path& file);

  // Any number of statements, without values.
  void script(const std::string& sql);

  template <class... Values>
  Rows query(const std::string& sql, const Values&... values) {
    Rows rows(prepared(sql));
    (rows.bind(values), ...);
    return rows;
  }

  // Runs it to its end, and gives the first column of its last row, or 0.
  template <class... Values>
  std::int64_t run(const std::string& sql, const Values&... values) {
    std::int64_t result = 0;
    for (Rows rows = query(sql, values...); rows.next(result);) continue;
    return result;
  }

  bool in_transaction() const;

 private:
  sqlite3_stmt* prepared(const std::string& sql);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace gpuinv::collector
