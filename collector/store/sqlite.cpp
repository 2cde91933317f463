// The database as a SQLite file, which one collector has to itself.

#include <sqlite3.h>

#include <unordered_map>

#include "collector/store/database.h"

namespace gpuinv::collector {
namespace {

void check_status(int status, sqlite3* connection) {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  throw DatabaseError("{}", sqlite3_errmsg(connection));
}

class SqliteCursor : public Cursor {
 public:
  explicit SqliteCursor(sqlite3_stmt* statement) : statement_(statement) {}
  SqliteCursor(const SqliteCursor&) = delete;
  ~SqliteCursor() override {
    sqlite3_reset(statement_);
    sqlite3_clear_bindings(statement_);
  }

  void bind(int index, const SqlValue& value) {
    if (const auto* whole = std::get_if<std::int64_t>(&value)) {
      check(sqlite3_bind_int64(statement_, index, *whole));
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      check(sqlite3_bind_text64(statement_, index, text->data(), text->size(), SQLITE_TRANSIENT,
                                SQLITE_UTF8));
    } else if (const auto* blob = std::get_if<Blob>(&value)) {
      check(sqlite3_bind_blob64(statement_, index, blob->bytes.data(), blob->bytes.size(),
                                SQLITE_TRANSIENT));
    }
  }

  bool step() override {
    const int status = sqlite3_step(statement_);
    check(status);
    return status == SQLITE_ROW;
  }

  bool is_null(int column) const override {
    return sqlite3_column_type(statement_, column) == SQLITE_NULL;
  }

  std::int64_t number(int column) const override {
    return sqlite3_column_int64(statement_, column);
  }

  std::string bytes(int column) const override {
    const auto* first = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {first, first + sqlite3_column_bytes(statement_, column)};
  }

 private:
  void check(int status) const { check_status(status, sqlite3_db_handle(statement_)); }

  sqlite3_stmt* statement_;
};

class Sqlite : public Database {
 public:
  // As an absolute path, ":memory:" and "file:" are only names.
  explicit Sqlite(const Path& file) : file_(std::filesystem::absolute(file)) {
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(file_.c_str(), &opened,
                                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(opened);
    check_status(status, opened);
    sqlite3_busy_timeout(opened, 5000);
    Sqlite::script(
        "PRAGMA synchronous = FULL; PRAGMA cache_size = -8192; PRAGMA temp_store = MEMORY;"
        "PRAGMA wal_autocheckpoint = 4096; PRAGMA journal_size_limit = 33554432");
  }

  bool is_sqlite() const override { return true; }

  void script(const std::string& sql) override {
    check_status(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr),
                 connection_.get());
  }

  Rows execute(const std::string& sql, std::span<const SqlValue> values) override {
    auto cursor = std::make_unique<SqliteCursor>(prepared(sql));
    for (int index = 0; const SqlValue& value : values) cursor->bind(++index, value);
    return Rows(std::move(cursor));
  }

  void transact(const std::function<void()>& writes, Durability durability) override {
    require_file();
    script(durability == Durability::on_disk ? "PRAGMA synchronous = FULL"
                                             : "PRAGMA synchronous = NORMAL");
    in_transaction("BEGIN IMMEDIATE", writes);
  }

  void read_at_one_moment(const std::function<void()>& reads) override {
    is_in_transaction() ? reads() : in_transaction("BEGIN", reads);
  }

  void check() override {
    constexpr std::uintmax_t kRoomForAReport = 256 * kKiB;
    require_file();
    std::error_code unknown;
    if (std::filesystem::space(file_, unknown).available < kRoomForAReport) {
      throw DatabaseError("the database's disk is full");
    }
  }

 private:
  bool is_in_transaction() const { return sqlite3_get_autocommit(connection_.get()) == 0; }

  void in_transaction(const std::string& begin, const std::function<void()>& statements) {
    try {
      run(begin);
      statements();
      run("COMMIT");
    } catch (...) {
      // After some errors, a full disk among them, SQLite has rolled back by itself.
      if (is_in_transaction()) run("ROLLBACK");
      throw;
    }
  }

  // SQLite would go on writing to a file that has lost its name.
  void require_file() {
    int has_moved = 0;
    sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    if (has_moved != 0) throw DatabaseError("the database's file was deleted or replaced");
  }

  sqlite3_stmt* prepared(const std::string& sql) {
    auto& statement = statements_.try_emplace(sql, nullptr, sqlite3_finalize).first->second;
    if (!statement) {
      sqlite3_stmt* compiled = nullptr;
      check_status(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &compiled, nullptr),
                   connection_.get());
      statement.reset(compiled);
    }
    return statement.get();
  }

  Path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close};
  std::unordered_map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>>
      statements_;
};

}  // namespace

std::unique_ptr<Database> open_sqlite(const Path& file) { return std::make_unique<Sqlite>(file); }

}  // namespace gpuinv::collector
