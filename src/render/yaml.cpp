#include "render/yaml.h"

#include <yaml-cpp/emitter.h>

#include <nlohmann/json.hpp>

#include "base/find.h"

namespace gpuinv {
namespace {

bool is_plain_yaml_key(const std::string& key) {
  static constexpr std::string_view kNotText[] = {"y",   "n",    "yes",   "no",  "on",
                                                  "off", "true", "false", "null"};
  return !key.empty() && key[0] >= 'a' && !contains(kNotText, key) &&
         key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
}

void emit_yaml(YAML::Emitter& out, const Json& value) {
  if (value.is_structured() && value.empty()) out << YAML::Flow;
  if (value.is_object()) {
    out << YAML::BeginMap;
    for (const std::string& key : keys_in_reading_order(value)) {
      out << YAML::Key << (is_plain_yaml_key(key) ? YAML::Auto : YAML::DoubleQuoted) << key;
      emit_yaml(out << YAML::Value, value[key]);
    }
    out << YAML::EndMap;
  } else if (value.is_array()) {
    out << YAML::BeginSeq;
    for (const Json& item : value) emit_yaml(out, item);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    // Always quoted: bare, "9.0", "1e10", "0000:00:06.0" and dates are other types to some reader.
    out << YAML::DoubleQuoted << value.get_ref<const std::string&>();
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    std::string scalar = value.dump();
    if (value.is_number_float() && scalar.find('.') == std::string::npos) {
      scalar.insert(scalar.find('e'), ".0");  // YAML 1.1 takes 1e+20 for text.
    }
    out << scalar;
  }
}

}  // namespace

std::string print_yaml(const Json& value) {
  YAML::Emitter out;
  out.SetOutputCharset(YAML::EscapeNonAscii);  // YAML 1.1 breaks lines at U+0085 and U+2028.
  emit_yaml(out, value);
  return std::string(out.c_str()) + '\n';
}

}  // namespace gpuinv
