#pragma once

// The schema that follows from the field lists and the property tables.

#include <limits>

#include "inventory/codec.h"
#include "inventory/cuda_attributes.h"
#include "inventory/nvml_properties.h"
#include "inventory/opencl_properties.h"

namespace gpuinv {

using Schema = nlohmann::ordered_json;

inline Schema nullable(Schema schema) {
  schema["type"] = Schema::array({schema["type"], "null"});
  if (schema.contains("enum")) schema["enum"].push_back(nullptr);
  return schema;
}

inline Schema described(std::string_view description, const Schema& rest) {
  Schema schema{{"description", description}};
  schema.update(rest);
  return schema;
}

inline Schema schema_of_shape(OpenClShape shape) {
  const auto [type, is_list] = type_of(shape);
  const Schema one{{"type", type}};
  return is_list ? Schema{{"type", "array"}, {"items", one}} : one;
}

inline Schema schema_of_opencl_properties() {
  Schema properties;
  for (const OpenClGroup& group : opencl_property_groups()) {
    for (const OpenClProperty& row : group.properties) {
      std::vector<std::string> names;
      for (const OpenClName& name : row.names) names.emplace_back(name.name);
      const std::string description =
          fmt::format("{}{}{}.", row.label, row.shape == OpenClShape::bytes ? ", in bytes" : "",
                      names.empty() ? "" : ": " + join(names, ", "));
      properties[std::string(row.name)] =
          described(description, nullable(schema_of_shape(row.shape)));
    }
  }
  return {{"type", "object"}, {"properties", properties}};
}

inline Schema schema_of_cuda_attributes() {
  Schema properties;
  for (const CudaAttribute& row : cuda_attributes()) {
    properties[std::string(row.name)] =
        described(std::string(row.label) + ".", nullable({{"type", "integer"}}));
  }
  return {{"type", "object"}, {"properties", properties}};
}

inline Schema schema_of_nvml_properties() {
  Schema properties;
  for (const NvmlProperty& row : kNvmlProperties) {
    properties[std::string(row.name)] = described(
        std::string(row.label) + ".", nullable({{"type", row.is_text ? "string" : "integer"}}));
  }
  return {{"type", "object"}, {"properties", properties}};
}

template <class T>
Schema schema_of(Rule rule = {}) {
  if constexpr (std::same_as<T, bool>) {
    return {{"type", "boolean"}};
  } else if constexpr (std::is_arithmetic_v<T>) {
    Schema schema{{"type", std::integral<T> ? "integer" : "number"}};
    schema["minimum"] = rule.may_be_negative ? std::numeric_limits<int>::min() : 0;
    if constexpr (std::integral<T>) schema["maximum"] = std::numeric_limits<T>::max();
    return schema;
  } else if constexpr (std::same_as<T, std::string> || OpenEnum<T> || kIsA<T, Name>) {
    Schema schema{{"type", "string"}};
    if (rule.max_length != 0) schema.update({{"minLength", 1}, {"maxLength", rule.max_length}});
    if (!rule.pattern.empty()) schema["pattern"] = rule.pattern;
    return schema;
  } else if constexpr (NamedEnum<T>) {
    return {{"type", "string"}, {"enum", names_of(T{})}};
  } else if constexpr (std::same_as<T, PciAddress>) {
    return schema_of<std::string>(kPciAddressRule);
  } else if constexpr (std::same_as<T, CudaAttributes>) {
    return schema_of_cuda_attributes();
  } else if constexpr (std::same_as<T, NvmlProperties>) {
    return schema_of_nvml_properties();
  } else if constexpr (std::same_as<T, OpenClProperties>) {
    return schema_of_opencl_properties();
  } else if constexpr (kIsA<T, std::optional>) {
    return nullable(schema_of<typename T::value_type>(rule));
  } else if constexpr (std::same_as<T, std::vector<OpenClView>>) {
    return {{"type", "array"}, {"items", {{"$ref", "#/definitions/opencl_view"}}}};
  } else if constexpr (kIsA<T, std::vector>) {
    return {{"type", "array"}, {"items", schema_of<typename T::value_type>()}};
  } else if constexpr (kIsA<T, std::map>) {
    return {{"type", "object"}, {"additionalProperties", schema_of<typename T::mapped_type>()}};
  } else {
    Schema required = Schema::array();
    Schema properties;
    const T sample{};
    fields(sample, [&]<class Member>(const char* key, const Member&, const char* description,
                                     Rule demands = {}) {
      properties[key] = described(description, schema_of<Member>(demands));
      if (is_required<Member>(demands)) required.push_back(key);
    });
    Schema schema{{"type", "object"}};
    if (!required.empty()) schema["required"] = required;
    schema["properties"] = properties;
    return schema;
  }
}

// A field without members of its own takes one line, which keeps the file readable.
inline std::string print_schema(const Schema& schema, const std::string& indent = "") {
  std::string line = schema.dump();
  const bool lists_fields =
      !schema.contains("description") && line.find("\"description\":") != line.npos;
  if (!lists_fields && line.find("\"properties\":") == line.npos) return line;
  std::vector<std::string> members;
  for (const auto& member : schema.items()) {
    members.push_back(fmt::format("{}  \"{}\": {}", indent, member.key(),
                                  print_schema(member.value(), indent + "  ")));
  }
  return "{\n" + join(members, ",\n") + "\n" + indent + "}";
}

inline std::string write_inventory_schema() {
  Schema schema{{"$schema", "http://json-schema.org/draft-07/schema#"},
                {"title", "gpuinv inventory, version 1"},
                {"description",
                 "Every accelerator on one Linux node. What no source told is null. Later minor "
                 "versions add fields and names; only type, state and severity are closed lists."}};
  schema.update(schema_of<Inventory>());
  schema["definitions"]["opencl_view"] = schema_of<OpenClView>();
  return print_schema(schema) + '\n';
}

}  // namespace gpuinv
