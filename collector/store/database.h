#pragma once

// A thin layer over SQL: values are always bound, and every failure is thrown as DatabaseError.

#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <tuple>
#include <variant>
#include <vector>

#include "base/enum_names.h"
#include "base/error.h"
#include "base/files.h"

namespace gpuinv::collector {

class DatabaseError : public Error {
 public:
  using Error::Error;
};

struct Blob {
  std::string_view bytes;
};

using SqlValue = std::variant<std::monostate, std::int64_t, std::string, Blob>;

// A tuple, as from std::tie, stands for its elements, so that one list of a struct's members serves
// reading and writing.
template <class T>
concept SqlTuple = requires {
  std::tuple_size<T>::value;
};

template <class T>
void add_sql_value(std::vector<SqlValue>& values, const T& value) {
  if constexpr (SqlTuple<T>) {
    std::apply([&](const auto&... part) { (add_sql_value(values, part), ...); }, value);
  } else if constexpr (requires { value.has_value(); }) {
    value ? add_sql_value(values, *value) : values.push_back({});
  } else if constexpr (NamedEnum<T>) {
    values.emplace_back(std::string(name_of(value)));
  } else if constexpr (std::is_integral_v<T>) {
    values.emplace_back(static_cast<std::int64_t>(value));
  } else if constexpr (std::same_as<T, Blob>) {
    values.emplace_back(value);
  } else {
    values.emplace_back(std::string(value));
  }
}

// A statement's WHERE clause and all that follows it, with its values.
struct Conditions {
  std::string sql;
  std::vector<SqlValue> values;

  Conditions(std::string text = "TRUE", const auto&... bound) : sql(std::move(text)) {
    (add_sql_value(values, bound), ...);
  }

  // Does nothing without a value, so that the database can pick an index for the rest.
  template <class T>
  void add(std::string_view condition, const std::optional<T>& value) {
    if (!value) return;
    sql.append(" AND ").append(condition);
    add_sql_value(values, value);
  }
};

// One run of a statement.
class Cursor {
 public:
  virtual ~Cursor() = default;
  virtual bool step() = 0;
  virtual bool is_null(int column) const = 0;
  virtual std::int64_t number(int column) const = 0;
  virtual std::string bytes(int column) const = 0;
};

class Rows {
 public:
  explicit Rows(std::unique_ptr<Cursor> cursor) : cursor_(std::move(cursor)) {}

  // Moves to the next row, and reads its columns into the arguments.
  bool next(auto&&... columns) {
    if (!cursor_->step()) return false;
    column_ = 0;
    (read(columns), ...);
    return true;
  }

  // All rows. `members_of` ties the members of a Row to the columns.
  template <class Row, class Tie = std::identity>
  std::vector<Row> all(Tie members_of = {}) {
    std::vector<Row> rows;
    for (Row row{}; next(members_of(row));) rows.push_back(row);
    return rows;
  }

 private:
  template <class T>
  void read(T& value) {
    if constexpr (SqlTuple<T>) {
      std::apply([&](auto&... part) { (this->read(part), ...); }, value);
    } else if constexpr (requires { value.subspan(0); }) {
      for (auto& part : value) read(part);
    } else if constexpr (requires { value.has_value(); }) {
      value.reset();
      if (!cursor_->is_null(column_)) return read(value.emplace());
      ++column_;
    } else if constexpr (NamedEnum<T>) {
      value = parse_enum<T>(cursor_->bytes(column_++)).value_or(T{});
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(cursor_->number(column_++));
    } else {
      value = cursor_->bytes(column_++);
    }
  }

  std::unique_ptr<Cursor> cursor_;
  int column_ = 0;
};

template <class Row>
std::optional<Row> first_of(std::vector<Row> rows) {
  return rows.empty() ? std::nullopt : std::optional(std::move(rows.front()));
}

// "(?, ?, ?)"
inline std::string placeholders(std::size_t count) {
  std::string text = "(?";
  while (--count > 0) text += ", ?";
  return text + ')';
}

// Whether a commit waits for the disk. One that does not still outlasts the process.
enum class Durability { on_disk, in_cache };

// One connection, for one thread at a time. A statement's values are ?, or ?1, ?2 and so on.
class Database {
 public:
  virtual ~Database() = default;

  virtual bool is_sqlite() const = 0;
  // Any number of statements, without values.
  virtual void script(const std::string& sql) = 0;
  // The Rows must be destroyed before the same statement runs again.
  virtual Rows execute(const std::string& sql, std::span<const SqlValue> values) = 0;
  // All of it is stored when this returns, or none of it.
  virtual void transact(const std::function<void()>& writes, Durability durability) = 0;
  // None of these statements sees what another connection commits after the first of them.
  virtual void read_at_one_moment(const std::function<void()>& reads) = 0;
  // Throws if a write would fail now.
  virtual void check() = 0;

  Rows query(const std::string& sql, const auto&... values) {
    return execute(sql, Conditions("", values...).values);
  }

  // `what` is all between SELECT and WHERE.
  Rows select(std::string_view what, const Conditions& where) {
    return execute(fmt::format("SELECT {} WHERE {}", what, where.sql), where.values);
  }

  // Adds a row to a table that has ids, and gives its id.
  std::int64_t insert(std::string_view table, std::string_view columns, const auto&... values) {
    return run(fmt::format("INSERT INTO {} ({}) VALUES {} RETURNING id", table, columns,
                           placeholders(std::ranges::count(columns, ',') + 1)),
               values...);
  }

  void update(std::string_view table, std::int64_t id, std::string_view columns,
              const auto&... values) {
    run(fmt::format("UPDATE {} SET ({}) = {} WHERE id = ?", table, columns,
                    placeholders(std::ranges::count(columns, ',') + 1)),
        values..., id);
  }

  void remove(std::string_view table, std::int64_t id) {
    run(fmt::format("DELETE FROM {} WHERE id = ?", table), id);
  }

  // The first column of its first row, if there is one and that is not null.
  std::optional<std::string> bytes(const std::string& sql, const auto&... values) {
    std::optional<std::string> result;
    query(sql, values...).next(result);
    return result;
  }

  // Runs it to its end, and gives the first column of its last row, or 0.
  std::int64_t run(const std::string& sql, const auto&... values) {
    std::optional<std::int64_t> result = 0;
    for (Rows rows = query(sql, values...); rows.next(result);) continue;
    return result.value_or(0);
  }
};

// The file must exist; an empty file is an empty database.
std::unique_ptr<Database> open_sqlite(const Path& file);

// It connects when it is first used, and again after the connection has broken. Transactions of all
// collectors take turns. A statement fails when the server has said nothing for `patience`. No
// message holds the password.
std::unique_ptr<Database> open_postgresql(const std::string& url, std::optional<Duration> patience);

// "postgresql://db.example.org/gpuinv". Throws Error for a URL that is not valid.
std::string label_of_postgresql(const std::string& url);

// A connection that threads share for reading. It shows all that has been committed.
class Reader {
 public:
  // `after_read` is called after each query, before its result is given.
  explicit Reader(
      std::unique_ptr<Database> database,
      std::function<void(Database&)> after_read = [](Database&) {})
      : database_(std::move(database)), after_read_(std::move(after_read)) {}

  // Calls `query` with the database, and gives its result.
  auto read(const auto& query) {
    const std::lock_guard lock(mutex_);
    if constexpr (std::is_void_v<decltype(query(*database_))>) {
      query(*database_);
      after_read_(*database_);
    } else {
      auto result = query(*database_);
      after_read_(*database_);
      return result;
    }
  }

 private:
  std::mutex mutex_;
  std::unique_ptr<Database> database_;
  std::function<void(Database&)> after_read_;
};

// One page of a list that has the newest first.
struct Window {
  std::int64_t below_id = std::numeric_limits<std::int64_t>::max();
  std::int64_t limit = 0;
  bool wants_total = true;
  // With it, a list whose rows have a time of their own is ordered by that and then by id, and the
  // page begins after the row that has this time and `below_id`. Without it, ids order the list.
  std::optional<std::int64_t> below_time;
};

template <class Row>
struct Listing {
  std::vector<Row> rows;
  std::int64_t total = 0;  // Including the rows outside the window.
};

}  // namespace gpuinv::collector
