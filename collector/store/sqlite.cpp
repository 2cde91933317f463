#include "collector/store/sqlite.h"

#include <sqlite3.h>

namespace gpuinv::collector {
namespace {

void check_status(int status, sqlite3* connection) {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  throw DatabaseError("{}", sqlite3_errmsg(connection));
}

void rewind_statement(sqlite3_stmt* statement) {
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
}

}  // namespace

Rows::Rows(sqlite3_stmt* statement) : statement_(statement, rewind_statement) {}

void Rows::bind(std::int64_t value) { sqlite3_bind_int64(statement_.get(), ++bound_, value); }

void Rows::bind(std::string_view value) {
  check_status(sqlite3_bind_text64(statement_.get(), ++bound_, value.data(), value.size(),
                                   SQLITE_TRANSIENT, SQLITE_UTF8),
               sqlite3_db_handle(statement_.get()));
}

void Rows::bind(Blob value) {
  check_status(sqlite3_bind_blob64(statement_.get(), ++bound_, value.bytes.data(),
                                   value.bytes.size(), SQLITE_TRANSIENT),
               sqlite3_db_handle(statement_.get()));
}

bool Rows::step() {
  const int status = sqlite3_step(statement_.get());
  check_status(status, sqlite3_db_handle(statement_.get()));
  return status == SQLITE_ROW;
}

bool Rows::is_null(int column) const {
  return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL;
}

void Rows::read(int column, std::int64_t& value) const {
  value = sqlite3_column_int64(statement_.get(), column);
}

void Rows::read(int column, std::string& value) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  value.assign(bytes, bytes + sqlite3_column_bytes(statement_.get(), column));
}

Database::Database(const Path& file) : connection_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  // As an absolute path, ":memory:" and "file:" are only names.
  const int status = sqlite3_open_v2(std::filesystem::absolute(file).c_str(), &opened,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  check_status(status, opened);
  sqlite3_busy_timeout(opened, 5000);
}

void Database::script(const std::string& sql) {
  check_status(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr),
               connection_.get());
}

bool Database::in_transaction() const { return sqlite3_get_autocommit(connection_.get()) == 0; }

sqlite3_stmt* Database::prepared(const std::string& sql) {
  auto& statement = statements_.try_emplace(sql, nullptr, sqlite3_finalize).first->second;
  if (!statement) {
    sqlite3_stmt* made = nullptr;
    check_status(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &made, nullptr),
                 connection_.get());
    statement.reset(made);
  }
  return statement.get();
}

}  // namespace gpuinv::collector
