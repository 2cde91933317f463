#pragma once

// What a table of columns is, and the JSON and the text that follow from one. The tables themselves
// are in columns.h. gpuinv-fleet reads their names and headings, and links none of the collector.

#include <functional>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "inventory/walk.h"
#include "render/columns.h"

namespace gpuinv::collector {

// A column's place and heading in the table that `gpuinv fleet` prints.
struct Shell {
  int place = 0;
  const char* heading = nullptr;
};

enum class Csv {
  quoted,
  bare,  // Its text needs no quotes, and scripts that cut the file expect none.
  none,
  only,  // The column is in the CSV, and not in the JSON.
};

struct Column {
  // After the name come, in any order: its description for OpenAPI, a Shell, and a Csv.
  Column(const char* key, auto... options) : name(key) { (set(options), ...); }

  const char* name;
  const char* description = nullptr;
  Shell shell;
  Csv csv = Csv::quoted;

 private:
  void set(const char* text) { description = text; }
  void set(Shell where) { shell = where; }
  void set(Csv form) { csv = form; }
};

// Each kind of row has a `columns_of(Table<Row>, column)`, which calls `column(Column, getter)` for
// each, and gives the row's name in OpenAPI. A getter is a data member or a lambda, and its type is
// the column's.
template <class Item>
struct Table {};

template <class Item>
concept HasTable = requires {
  columns_of(Table<Item>(), 0);
};

template <class T>
Json as_json(const T& value) {
  if constexpr (HasTable<T>) {
    Json object = Json::object();
    columns_of(Table<T>(), [&](const Column& column, auto get) {
      if (column.csv != Csv::only) object[column.name] = as_json(std::invoke(get, value));
    });
    return object;
  } else if constexpr (NamedEnum<T>) {
    return name_of(value);
  } else if constexpr (std::same_as<T, Time>) {
    return format_time(value);
  } else if constexpr (std::same_as<T, PciAddress>) {
    return to_string(value);
  } else if constexpr (kIsA<T, std::optional>) {
    return value ? as_json(*value) : Json();
  } else if constexpr (kIsA<T, std::variant>) {
    return std::visit([](const auto& held) { return as_json(held); }, value);
  } else if constexpr (kIsA<T, std::vector>) {
    Json array = Json::array();
    for (const auto& item : value) array.push_back(as_json(item));
    return array;
  } else if constexpr (kIsA<T, std::map>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) object[key] = as_json(item);
    return object;
  } else {
    return value;
  }
}

// A value as a cell of text.
inline std::string cell_text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_null() || (value.is_array() && value.empty())) return "-";
  if (!value.is_array()) return value.dump();
  return join(as_texts(value, cell_text), ", ");
}

}  // namespace gpuinv::collector
