// The database as a PostgreSQL server, which several collectors can share.

#include <libpq-fe.h>
#include <poll.h>

#include <chrono>
#include <unordered_map>

#include "base/text.h"
#include "collector/store/database.h"

namespace gpuinv::collector {
namespace {

using SteadyClock = std::chrono::steady_clock;
using PgResult = std::unique_ptr<PGresult, void (*)(PGresult*)>;

// PostgreSQL's text cannot hold a NUL, which a node's text can. So a NUL is stored as this byte and
// '0', and this byte as itself and '1'.
constexpr char kEscape = '\1';

std::string escaped_text(std::string_view text) {
  std::string escaped;
  for (const char byte : valid_utf8(text)) {
    const bool is_special = byte == '\0' || byte == kEscape;
    if (is_special) escaped += kEscape;
    escaped += is_special ? static_cast<char>('0' + byte) : byte;
  }
  return escaped;
}

std::string unescaped_text(std::string text) {
  for (auto at = text.find(kEscape); at < text.size() - 1; at = text.find(kEscape, at + 1)) {
    text.replace(at, 2, 1, static_cast<char>(text[at + 1] - '0'));
  }
  return text;
}

std::string with_dollar_signs(std::string_view sql) {
  std::string text;
  int count = 0;
  for (std::size_t at = 0; at < sql.size(); ++at) {
    text += sql[at] == '?' ? '$' : sql[at];
    const bool has_number = at + 1 < sql.size() && sql[at + 1] >= '1' && sql[at + 1] <= '9';
    if (sql[at] == '?' && !has_number) text += std::to_string(++count);
  }
  return text;
}

class PgCursor : public Cursor {
 public:
  explicit PgCursor(PgResult result) : result_(std::move(result)) {}

  bool step() override { return ++row_ < PQntuples(result_.get()); }
  bool is_null(int column) const override { return PQgetisnull(result_.get(), row_, column) != 0; }

  std::int64_t number(int column) const override {
    const std::string_view text = PQgetvalue(result_.get(), row_, column);
    return text == "t" ? 1 : parse_number<std::int64_t>(text).value_or(0);
  }

  std::string bytes(int column) const override {
    constexpr Oid kBytea = 17;
    const char* text = PQgetvalue(result_.get(), row_, column);
    if (PQftype(result_.get(), column) != kBytea) return *text == '\0' ? "" : unescaped_text(text);
    std::size_t size = 0;
    const std::unique_ptr<unsigned char, void (*)(void*)> raw(
        PQunescapeBytea(reinterpret_cast<const unsigned char*>(text), &size), PQfreemem);
    return {raw.get(), raw.get() + size};
  }

 private:
  PgResult result_;
  int row_ = -1;
};

class Postgresql : public Database {
 public:
  Postgresql(std::string url, std::optional<Duration> patience)
      : url_(std::move(url)), patience_(patience) {}

  bool is_sqlite() const override { return false; }

  void script(const std::string& sql) override {
    attempt([&] { return send(sql); });
  }

  Rows execute(const std::string& sql, std::span<const SqlValue> values) override {
    std::vector<std::string> texts(values.size());
    std::vector<const char*> pointers(values.size());
    std::vector<int> sizes(values.size());
    std::vector<int> are_binary(values.size());
    for (std::size_t index = 0; index < values.size(); ++index) {
      const SqlValue& value = values[index];
      if (const auto* blob = std::get_if<Blob>(&value)) {
        pointers[index] = blob->bytes.data();
        sizes[index] = static_cast<int>(blob->bytes.size());
        are_binary[index] = 1;
      } else if (const auto* text = std::get_if<std::string>(&value)) {
        pointers[index] = (texts[index] = escaped_text(*text)).c_str();
      } else if (const auto* whole = std::get_if<std::int64_t>(&value)) {
        pointers[index] = (texts[index] = std::to_string(*whole)).c_str();
      }
    }
    return Rows(std::make_unique<PgCursor>(attempt([&] {
      return result_of(PQsendQueryPrepared(connection_.get(), prepared(sql).c_str(),
                                           static_cast<int>(values.size()), pointers.data(),
                                           sizes.data(), are_binary.data(), 0));
    })));
  }

  // One at a time, so that ids rise in the order of the commits, and two nodes that trade a card
  // see each other. Every commit waits for the disk, since other collectors follow those ids.
  void transact(const std::function<void()>& writes, Durability) override {
    // A plan that was made for a table of few rows would outlast a fleet's first reports.
    in_transaction(
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL enable_seqscan = off; "
        "SELECT pg_advisory_xact_lock(1735423337)",
        writes);
  }

  // A writer's lock already keeps all other commits out.
  void read_at_one_moment(const std::function<void()>& reads) override {
    is_in_transaction_ ? reads() : in_transaction("BEGIN ISOLATION LEVEL REPEATABLE READ", reads);
  }

  void check() override {
    if (run("SELECT current_setting('transaction_read_only') = 'on' FROM numbers LIMIT 1") != 0) {
      throw DatabaseError("the database is read-only");
    }
    if (run("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND "
            "wait_event = 'SyncRep' AND query_start < now() - interval '2 seconds'") != 0) {
      throw DatabaseError("its commits wait for a synchronous replica");
    }
  }

 private:
  bool is_connected() const { return PQstatus(connection_.get()) == CONNECTION_OK; }

  void in_transaction(const std::string& begin, const std::function<void()>& statements) {
    try {
      script(begin);
      is_in_transaction_ = true;
      statements();
      script("COMMIT");
      is_in_transaction_ = false;
    } catch (...) {
      is_in_transaction_ = false;
      roll_back();
      throw;
    }
  }

  void roll_back() {
    try {
      if (is_connected()) send("ROLLBACK");
    } catch (const DatabaseError&) {
      connection_.reset();  // The server then rolls back.
    }
  }

  // Until the pause ends, statements fail at once rather than each wait for a timeout of its own.
  [[noreturn]] void give_up(std::string cause, SteadyClock::duration pause) {
    connection_.reset();
    next_try_ = SteadyClock::now() + pause;
    last_cause_ = std::move(cause);
    throw DatabaseError("{}", last_cause_);
  }

  void connect() {
    const auto began = SteadyClock::now();
    if (began < next_try_) throw DatabaseError("{}", last_cause_);
    statements_.clear();
    // An older libpq, as early RHEL 8 has, refuses that key unless it has no value.
    const char* tcp_timeout = PQlibVersion() >= 120000 ? "10000" : nullptr;
    // The URL comes last, so that it wins.
    const char* keys[] = {
        "connect_timeout",           "tcp_user_timeout", "keepalives_idle", "target_session_attrs",
        "fallback_application_name", "client_encoding",  "dbname",          nullptr};
    const char* values[] = {"3",    tcp_timeout,  "5",    "read-write", "gpuinv-collector",
                            "UTF8", url_.c_str(), nullptr};
    connection_.reset(PQconnectdbParams(keys, values, 1));
    if (!is_connected()) give_up(cause_of(nullptr), SteadyClock::now() - began);
    PQsetnonblocking(connection_.get(), 1);
    PQsetNoticeProcessor(
        connection_.get(), [](void*, const char*) {}, nullptr);
    // A collector that hangs within a transaction must not hold up the others for long.
    send("SET idle_in_transaction_session_timeout = '10s'; SET jit = off");
    // The server does not notice that a client has left while it waits for a lock.
    if (patience_) send(fmt::format("SET lock_timeout = {}", 2 * patience_->count()));
  }

  std::string cause_of(const PGresult* result) const {
    const char* primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const std::string_view cause = primary != nullptr ? primary : PQerrorMessage(connection_.get());
    return std::string(cause.substr(0, cause.find('\n')));
  }

  // A server that is frozen keeps its connections open, so no timeout of libpq or TCP ends the
  // wait.
  void wait_for_result() {
    PGconn* connection = connection_.get();
    for (int unsent = PQflush(connection); unsent == 1 || PQisBusy(connection) != 0;
         unsent = PQflush(connection)) {
      pollfd socket{PQsocket(connection),
                    static_cast<short>(unsent == 1 ? POLLIN | POLLOUT : POLLIN)};
      const int ready = poll(&socket, 1, patience_ ? static_cast<int>(patience_->count()) : -1);
      if (ready == 0 && patience_) {
        give_up("PostgreSQL has not answered for " + format_duration(*patience_), *patience_ / 2);
      }
      if (unsent < 0 || PQconsumeInput(connection) == 0) return;  // The result then has the cause.
    }
  }

  // The result of what a PQsend function has just sent. `was_sent` is that function's return value.
  PgResult result_of(int was_sent) {
    PgResult last(nullptr, PQclear);
    while (was_sent != 0) {
      wait_for_result();
      PGresult* next = PQgetResult(connection_.get());
      if (next == nullptr) break;
      last.reset(next);
      if (!is_connected()) break;
    }
    const ExecStatusType status = PQresultStatus(last.get());
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) return last;
    throw DatabaseError("{}", cause_of(last.get()));
  }

  PgResult send(const std::string& sql) {
    return result_of(PQsendQuery(connection_.get(), sql.c_str()));
  }

  // A connection that broke while it was idle shows that only when it is used.
  PgResult attempt(const std::function<PgResult()>& statement) {
    if (is_in_transaction_) return statement();
    try {
      if (is_connected()) return statement();
    } catch (const DatabaseError&) {
      if (is_connected()) throw;
    }
    connect();
    return statement();
  }

  const std::string& prepared(const std::string& sql) {
    if (const auto known = statements_.find(sql); known != statements_.end()) return known->second;
    const std::string name = fmt::format("s{}", statements_.size());
    result_of(
        PQsendPrepare(connection_.get(), name.c_str(), with_dollar_signs(sql).c_str(), 0, nullptr));
    return statements_[sql] = name;
  }

  std::string url_;
  std::optional<Duration> patience_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_{nullptr, PQfinish};
  // Prepared statements' names, by their SQL.
  std::unordered_map<std::string, std::string> statements_;
  bool is_in_transaction_ = false;
  SteadyClock::time_point next_try_;
  std::string last_cause_;
};

}  // namespace

std::unique_ptr<Database> open_postgresql(const std::string& url,
                                          std::optional<Duration> patience) {
  return std::make_unique<Postgresql>(url, patience);
}

std::string label_of_postgresql(const std::string& url) {
  // libpq would take a part of such a password for the host, and quote that. Its own error
  // about a URL quotes all of it.
  const std::string_view rest = std::string_view(url).substr(url.find("//") + 2);
  const auto at = rest.rfind('@');
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  if (!options || (at != std::string_view::npos && rest.find_first_of("@/") != at)) {
    throw Error(
        "`db` is no valid PostgreSQL URL; write @, / and % within its parts as %40, %2F and %25");
  }
  std::unordered_map<std::string_view, std::string_view> parts;
  for (const auto* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) parts[option->keyword] = option->val;
  }
  return fmt::format("postgresql://{}/{}", parts["host"], parts["dbname"]);
}

}  // namespace gpuinv::collector
