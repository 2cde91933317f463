#pragma once

// Filters and pages as SQL, for all tables that can be listed. Throughout the store, `column + 0`
// and `column || ''` keep the database from using that column's index where another one is better.

#include <bit>

#include "base/text.h"
#include "collector/model/choice.h"
#include "collector/store/database.h"

namespace gpuinv::collector {

// The present name of a row's node, as a column.
inline constexpr std::string_view kNameOfNode =
    "(SELECT hostname FROM nodes WHERE nodes.id = node_id)";

// Binds the values and returns "(?, ?, ...)". The list is padded to a power of two, since every
// distinct SQL text is kept as a prepared statement.
std::string bind_list(Conditions& where, const auto& values) {
  const std::size_t count = std::bit_ceil(values.size());
  for (std::size_t index = 0; index < count; ++index) {
    add_sql_value(where.values, values[index % values.size()]);
  }
  return placeholders(count);
}

template <class Value>
void add_choice(Conditions& where, std::string_view column, const Choice<Value>& choice) {
  if (!choice.wanted.empty()) {
    where.sql += fmt::format(" AND {} IN {}", column, bind_list(where, choice.wanted));
  }
  if (!choice.unwanted.empty()) {
    where.sql += fmt::format(" AND ({0} IS NULL OR {0} NOT IN {1})", column,
                             bind_list(where, choice.unwanted));
  }
}

// Calls `use` with conditions that together pick the rows which have these values.
void for_each_batch(std::string_view column, const auto& values, const auto& use) {
  constexpr std::size_t kAtOnce = 128;
  for (std::size_t first = 0; first < values.size(); first += kAtOnce) {
    const auto some = std::span(values).subspan(first, std::min(kAtOnce, values.size() - first));
    Conditions where;
    where.sql = fmt::format("{} IN {}", column, bind_list(where, some));
    use(where);
  }
}

// One page of a table's rows, and their total. `time` is what orders them, and is empty where only
// their ids do.
template <class Row>
Listing<Row> list_page(Database& database, std::string_view table,
                       std::vector<Row> (*select)(Database&, const Conditions&), Conditions where,
                       Window window, std::string_view time, std::string_view id = "id") {
  Listing<Row> listing;
  const Conditions counted = where;
  if (window.below_time && !time.empty()) {
    where.sql += fmt::format(" AND ({0}, {1}) < (?, ?) ORDER BY {0} DESC, {1} DESC", time, id);
    where.values.emplace_back(*window.below_time);
  } else {
    where.sql += fmt::format(" AND {0} < ? ORDER BY {0} DESC", id);
  }
  where.sql += " LIMIT ?";
  // A row that came after the count would otherwise push the oldest out of the page.
  database.read_at_one_moment([&] {
    if (window.wants_total) {
      database.select(fmt::format("count(*) FROM {}", table), counted).next(listing.total);
      window.limit = std::min(window.limit, listing.total);
    }
    where.values.insert(where.values.end(), {window.below_id, window.limit});
    listing.rows = select(database, where);
  });
  return listing;
}

// For `lower(column) LIKE ? ESCAPE '\'`.
inline std::string pattern_for_part(std::string_view part) {
  std::string pattern = "%";
  for (const char letter : to_lower(part)) {
    if (letter == '%' || letter == '_' || letter == '\\') pattern += '\\';
    pattern += letter;
  }
  return pattern + '%';
}

}  // namespace gpuinv::collector
