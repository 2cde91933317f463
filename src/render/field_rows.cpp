#include "render/field_rows.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "render/columns.h"

namespace gpuinv {
namespace {

std::string text_of_field(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return value;
  return value.is_array() ? join(as_texts(value, text_of_field), ",") : value.dump();
}

// Quoted only where it must be, so that cut and awk can read most.
std::string csv_field(const Json& value) {
  std::string text = one_line(text_of_field(value));
  if (!value.is_number() && is_formula(text)) text.insert(0, "'");
  if (text.find_first_of(",\";") == text.npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

std::vector<FieldRow> field_rows(const Document& document, const std::vector<FieldPath>& fields,
                                 bool with_cpus) {
  std::vector<FieldRow> rows;
  const std::vector<Device>& devices = document.inventory.devices;
  for (std::size_t position = 0; position < devices.size(); ++position) {
    if (devices[position].type == DeviceType::cpu && !with_cpus) continue;
    FieldRow& row = rows.emplace_back();
    for (const FieldPath& field : fields) row.push_back(field.value(document, position));
  }
  return rows;
}

std::string field_table(const std::vector<FieldPath>& fields, const std::vector<FieldRow>& rows,
                        bool with_header) {
  std::vector<Row> lines;
  if (with_header) {
    Row& titles = lines.emplace_back();
    for (const FieldPath& field : fields) titles.emplace_back(to_upper(field.name()));
  }
  for (const FieldRow& row : rows) {
    Row& line = lines.emplace_back();
    for (const Json& value : row) {
      const std::string text = text_of_field(value);
      line.emplace_back(text.empty() ? "-" : text);
    }
  }
  return align_columns(lines);
}

std::string field_csv(const std::vector<FieldPath>& fields, const std::vector<FieldRow>& rows,
                      bool with_header) {
  const auto title_of = [](const FieldPath& field) { return csv_field(field.name()); };
  std::string text = with_header ? join(as_texts(fields, title_of), ",") + '\n' : "";
  for (const FieldRow& row : rows) text += join(as_texts(row, csv_field), ",") + '\n';
  return text;
}

Json field_objects(const std::vector<FieldPath>& fields, const std::vector<FieldRow>& rows) {
  Json list = Json::array();
  for (const FieldRow& row : rows) {
    Json& object = list.emplace_back(Json::object());
    for (std::size_t at = 0; at < fields.size(); ++at) object[fields[at].name()] = row[at];
  }
  return list;
}

}  // namespace gpuinv
