#pragma once

// JSON for any struct that has a `fields` list. Slow to compile: include it in few source files.

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "inventory/walk.h"

namespace gpuinv {

// An open list may grow in a minor version; names from a newer one read as `unrecognised`.
template <class Enum>
concept OpenEnum = NamedEnum<Enum> && requires {
  Enum::unrecognised;
};

template <class T>
concept JsonScalar = std::is_arithmetic_v<T> || std::same_as<T, std::string>;

template <class T>
Json encode(const T& value) {
  if constexpr (std::floating_point<T>) {
    return json_number(value);
  } else if constexpr (JsonScalar<T>) {
    return Json(value);
  } else if constexpr (NamedEnum<T>) {
    return Json(name_of(value));
  } else if constexpr (kIsA<T, Name>) {
    return Json(value.text);
  } else if constexpr (std::same_as<T, PciAddress>) {
    return Json(to_string(value));
  } else if constexpr (std::same_as<T, std::monostate>) {
    return Json();
  } else if constexpr (kIsA<T, std::optional>) {
    return value ? encode(*value) : Json();
  } else if constexpr (kIsA<T, std::variant>) {
    return std::visit([](const auto& held) { return encode(held); }, value);
  } else if constexpr (kIsA<T, std::vector>) {
    Json array = Json::array();
    for (const auto& item : value) array.push_back(encode(item));
    return array;
  } else if constexpr (kIsA<T, std::map>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) object[key] = encode(item);
    return object;
  } else {
    Json object = Json::object();
    fields(value, [&](const char* key, const auto& member, const char* = nullptr, Rule = {}) {
      object[key] = encode(member);
    });
    return object;
  }
}

// A property of a shape that this release does not know reads as unknown.
OpenClValue decode_opencl_value(const Json& json);

// Throws the exception that is being handled again, as Error("KEY: CAUSE").
[[noreturn]] void rethrow_under(std::string_view key);

// Missing and unknown keys are passed over. Throws Json::exception or Error for a wrong type.
template <class T>
void decode(const Json& json, T& value) {
  if constexpr (JsonScalar<T>) {
    json.get_to(value);
  } else if constexpr (NamedEnum<T>) {
    const auto& name = json.get_ref<const std::string&>();
    auto parsed = parse_enum<T>(name);
    if constexpr (OpenEnum<T>) parsed = parsed.value_or(T::unrecognised);
    if (!parsed) throw Error("'{}' is none of the known names", one_line(name));
    value = *parsed;
  } else if constexpr (kIsA<T, Name>) {
    json.get_to(value.text);
  } else if constexpr (std::same_as<T, PciAddress>) {
    const auto& text = json.get_ref<const std::string&>();
    const auto address = parse_pci_address(text);
    if (!address) throw Error("'{}' is not a PCI address", one_line(text));
    value = *address;
  } else if constexpr (std::same_as<T, OpenClValue>) {
    value = decode_opencl_value(json);
  } else if constexpr (std::same_as<T, NvmlValue>) {
    if (json.is_number_unsigned()) value = json.get<std::uint64_t>();
    if (json.is_string()) value = json.get<std::string>();
  } else if constexpr (std::same_as<T, CudaAttributes>) {
    for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) {
      value.emplace_hint(
          value.end(), key,
          item.is_number_integer() ? std::optional(item.template get<int>()) : std::nullopt);
    }
  } else if constexpr (kIsA<T, std::optional>) {
    if (!json.is_null()) decode(json, value.emplace());
  } else if constexpr (kIsA<T, std::vector>) {
    for (const Json& item : json.get_ref<const Json::array_t&>())
      decode(item, value.emplace_back());
  } else if constexpr (kIsA<T, std::map>) {
    for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) {
      decode(item, value.try_emplace(value.end(), key)->second);
    }
  } else {
    const auto& object = json.get_ref<const Json::object_t&>();
    fields(value, [&](const char* key, auto& member, const char* = nullptr, Rule = {}) {
      const auto found = object.find(key);
      try {
        if (found != object.end()) decode(found->second, member);
      } catch (const std::exception&) {
        rethrow_under(key);
      }
    });
  }
}

// Throws Error: "not a valid WHAT: CAUSE".
template <class T>
T decode_as(const Json& json, std::string_view what) {
  T value;
  try {
    decode(json, value);
  } catch (const std::exception&) {
    rethrow_under(fmt::format("not a valid {}", what));
  }
  return value;
}

}  // namespace gpuinv
