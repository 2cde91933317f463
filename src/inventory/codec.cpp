#include "inventory/codec.h"

#include <regex>
#include <unordered_map>

#include "inventory/cuda_attributes.h"

namespace gpuinv {
namespace {

using PropertyTypes = std::unordered_map<std::string_view, PropertyType>;

template <class Table>
PropertyTypes property_types() {
  PropertyTypes types;
  if constexpr (std::same_as<Table, CudaAttributes>) {
    for (const CudaAttribute& row : cuda_attributes()) types[row.name] = {"integer"};
  } else if constexpr (std::same_as<Table, NvmlProperties>) {
    for (const NvmlProperty& row : kNvmlProperties)
      types[row.name] = {row.is_text ? "string" : "integer"};
  } else {
    for (const OpenClGroup& group : opencl_property_groups()) {
      for (const OpenClProperty& row : group.properties) types[row.name] = type_of(row.shape);
    }
  }
  return types;
}

void read_property(const Json& json, std::optional<int>& value) {
  if (json.is_number_integer()) value = json.get<int>();
}

void read_property(const Json& json, NvmlValue& value) {
  if (json.is_number_unsigned()) value = json.get<std::uint64_t>();
  if (json.is_string()) value = json.get<std::string>();
}

void read_property(const Json& json, OpenClValue& value) {
  const auto is_list_of = [&](auto predicate) {
    return json.is_array() && std::all_of(json.begin(), json.end(), std::mem_fn(predicate));
  };
  if (json.is_boolean()) value = json.get<bool>();
  if (json.is_number_unsigned()) value = json.get<std::uint64_t>();
  if (json.is_string()) value = json.get<std::string>();
  if (is_list_of(&Json::is_number_unsigned)) value = json.get<std::vector<std::uint64_t>>();
  if (is_list_of(&Json::is_string)) value = json.get<std::vector<std::string>>();
}

const std::regex& compiled(std::string_view pattern) {
  thread_local std::map<std::string_view, std::regex> patterns;
  return patterns.try_emplace(pattern, pattern.begin(), pattern.end()).first->second;
}

}  // namespace

std::string brief(const Json& value) {
  constexpr std::size_t kLongest = 60;
  if (value.is_structured()) return fmt::format("an {}", value.type_name());
  const std::string text = value.dump();
  return one_line(text.substr(0, kLongest)) + (text.size() > kLongest ? "..." : "");
}

std::string JsonPlace::path() const {
  if (index) return fmt::format("{}[{}]", parent->path(), *index);
  return parent == nullptr ? std::string(key) : parent->path() + "." + one_line(key);
}

template <class Properties>
void Decoder::read_properties(const Json& json, Properties& properties, const JsonPlace& table) {
  for (const auto& [key, value] : json.get_ref<const Json::object_t&>()) {
    read_property(value, properties.try_emplace(properties.end(), key)->second);
    if (!is_strict_ || value.is_null()) continue;
    static const PropertyTypes kTypes = property_types<Properties>();
    const auto known = kTypes.find(key);
    if (known == kTypes.end()) continue;
    const JsonPlace place{&table, key};
    const auto [type, is_list] = known->second;
    if (!has_type(value, place, is_list ? "array" : type, true) || !is_list) continue;
    for (std::size_t at = 0; at < value.size() && !is_full(); ++at)
      has_type(value[at], {&place, {}, at}, type, false);
  }
}

template void Decoder::read_properties(const Json&, CudaAttributes&, const JsonPlace&);
template void Decoder::read_properties(const Json&, NvmlProperties&, const JsonPlace&);
template void Decoder::read_properties(const Json&, OpenClProperties&, const JsonPlace&);

void Decoder::read_text(const Json& json, std::string& text, const JsonPlace& place,
                        const Rule& rule) {
  json.get_to(text);
  if (!is_strict_) return;
  const auto starts_a_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  if (rule.max_length != 0 &&
      (text.empty() || std::ranges::count_if(text, starts_a_character) > rule.max_length)) {
    refuse(json, place, fmt::format("1 to {} characters", rule.max_length));
  } else if (!rule.pattern.empty() && !std::regex_match(text, compiled(rule.pattern))) {
    refuse(json, place, fmt::format("of the form {}", rule.pattern));
  }
}

void Decoder::read_text(const Json& json, PciAddress& address, const JsonPlace& place,
                        const Rule&) {
  const auto& text = json.get_ref<const std::string&>();
  const auto parsed = parse_pci_address(text);
  if (parsed && (!is_strict_ || std::regex_match(text, compiled(kPciAddressRule.pattern)))) {
    address = *parsed;
  } else {
    refuse(json, place, fmt::format("of the form {}", kPciAddressRule.pattern));
  }
}

bool Decoder::has_type(const Json& json, const JsonPlace& place, std::string_view type,
                       bool or_null) {
  if (type == "integer" ? json.is_number_integer() : type == json.type_name()) return true;
  refuse(json, place, fmt::format("{}{}", type, or_null ? " or null" : ""));
  return false;
}

bool Decoder::is_in_range(const Json& json, const JsonPlace& place, const Rule& rule,
                          std::optional<std::uint64_t> most) {
  const int least = rule.may_be_negative ? std::numeric_limits<int>::min() : 0;
  const bool is_low = is_strict_ && json.get<double>() < least;
  const bool is_high = most && json.get<double>() > 0 && json.get<std::uint64_t>() > *most;
  if (is_low) refuse(json, place, fmt::format("at least {}", least));
  if (is_high) refuse(json, place, fmt::format("at most {}", *most));
  return !is_low && !is_high;
}

void Decoder::refuse(const Json& json, const JsonPlace& place, std::string_view wanted) {
  add_fault(place, fmt::format("must be {}, not {}", wanted, brief(json)));
}

void Decoder::add_fault(const JsonPlace& place, std::string_view message) {
  if (!is_full()) faults_.push_back(fmt::format("{}: {}", place.path(), message));
}

}  // namespace gpuinv
