#pragma once

// JSON and a fingerprint for any struct that has a `fields` list. Slow to compile: include it in
// few source files.

#include <limits>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/ids.h"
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

// Where a value is in its document. The text of the path is made only for a fault.
struct JsonPlace {
  const JsonPlace* parent = nullptr;
  std::string_view key = "$";
  std::optional<std::size_t> index;

  std::string path() const;  // Such as $.devices[0].state.
};

inline constexpr Rule kPciAddressRule{.pattern = "^[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\\.[0-7]$"};

// A member that can be neither null nor empty has no value to stand for its absence.
template <class Member>
constexpr bool is_required(const Rule& rule) {
  return rule.required || JsonScalar<Member> || NamedEnum<Member> || kIsA<Member, Name> ||
         std::same_as<Member, PciAddress>;
}

// Reads JSON into a struct, and notes each value that does not fit. Unknown keys are passed over.
class Decoder {
 public:
  enum class Demand {
    types,   // Missing keys are passed over too, as reports and stored records need.
    schema,  // All that the inventory's schema says: required keys, ranges and patterns.
  };

  explicit Decoder(Demand demand, std::size_t most_faults = 1)
      : is_strict_(demand == Demand::schema), most_faults_(most_faults) {}

  template <class T>
  void read(const Json& json, T& value, const JsonPlace& place = {}, const Rule& rule = {},
            bool or_null = false) {
    const auto is = [&](std::string_view type) { return has_type(json, place, type, or_null); };
    if constexpr (kIsA<T, std::optional>) {
      if (!json.is_null()) read(json, value.emplace(), place, rule, true);
    } else if constexpr (std::same_as<T, bool>) {
      if (is("boolean")) json.get_to(value);
    } else if constexpr (std::integral<T>) {
      if (is("integer") && is_in_range(json, place, rule, std::numeric_limits<T>::max()))
        json.get_to(value);
    } else if constexpr (std::floating_point<T>) {
      if (is("number") && is_in_range(json, place, rule)) json.get_to(value);
    } else if constexpr (std::same_as<T, std::string> || std::same_as<T, PciAddress>) {
      if (is("string")) read_text(json, value, place, rule);
    } else if constexpr (kIsA<T, Name>) {
      read(json, value.text, place, rule, or_null);
    } else if constexpr (NamedEnum<T>) {
      if (is("string")) read_name(json, value, place);
    } else if constexpr (std::same_as<T, CudaAttributes> || std::same_as<T, NvmlProperties> ||
                         std::same_as<T, OpenClProperties>) {
      if (is("object")) read_properties(json, value, place);
    } else if constexpr (kIsA<T, std::vector>) {
      if (!is("array")) return;
      for (std::size_t at = 0; at < json.size() && !is_full(); ++at)
        read(json[at], value.emplace_back(), {&place, {}, at});
    } else if constexpr (kIsA<T, std::map>) {
      if (!is("object")) return;
      for (const auto& [key, item] : json.get_ref<const Json::object_t&>())
        read(item, value[key], {&place, key});
    } else if (is("object")) {
      read_fields(json.get_ref<const Json::object_t&>(), value, place);
    }
  }

  // Each as "PATH: WHAT IS WRONG".
  const std::vector<std::string>& faults() const { return faults_; }

 private:
  void read_fields(const Json::object_t& object, auto& value, const JsonPlace& place) {
    fields(value, [&]<class Member>(std::string_view key, Member& member, const char* = nullptr,
                                    const Rule& rule = {}) {
      if (const auto found = object.find(key); found != object.end()) {
        read(found->second, member, {&place, key}, rule);
      } else if (is_strict_ && is_required<Member>(rule)) {
        add_fault(place, fmt::format("Missing required property '{}'.", key));
      }
    });
  }

  template <class Enum>
  void read_name(const Json& json, Enum& value, const JsonPlace& place) {
    if (const auto known = parse_enum<Enum>(json.get_ref<const std::string&>())) {
      value = *known;
    } else if constexpr (OpenEnum<Enum>) {
      value = Enum::unrecognised;
    } else {
      constexpr auto kNames = names_of(Enum{});
      refuse(json, place, join({kNames.begin(), kNames.end()}, " or "));
    }
  }

  // A property of a shape that this release does not know reads as unknown.
  template <class Properties>
  void read_properties(const Json& json, Properties& properties, const JsonPlace& table);

  void read_text(const Json& json, std::string& text, const JsonPlace& place, const Rule& rule);
  void read_text(const Json& json, PciAddress& address, const JsonPlace& place, const Rule&);
  bool has_type(const Json& json, const JsonPlace& place, std::string_view type, bool or_null);
  bool is_in_range(const Json& json, const JsonPlace& place, const Rule& rule,
                   std::optional<std::uint64_t> most = std::nullopt);
  void refuse(const Json& json, const JsonPlace& place, std::string_view wanted);
  void add_fault(const JsonPlace& place, std::string_view message);
  bool is_full() const { return faults_.size() >= most_faults_; }

  bool is_strict_;
  std::size_t most_faults_;
  std::vector<std::string> faults_;
};

// Throws Error for a value of the wrong type: "not a valid WHAT: PATH: CAUSE".
template <class T>
T decode_as(const Json& json, std::string_view what) {
  T value{};
  Decoder decoder(Decoder::Demand::types);
  decoder.read(json, value);
  if (!decoder.faults().empty()) throw Error("not a valid {}: {}", what, decoder.faults().front());
  return value;
}

// A value as a message quotes it.
std::string brief(const Json& value);

// Blanks each field as far as its rule says that it drifts.
class DriftEraser {
 public:
  template <class T>
  void operator()(T& value, const Rule& rule) {
    if constexpr (std::same_as<T, Device>) in_cpu_ = value.type == DeviceType::cpu;
    if (rule.drift == Drift::free || (rule.drift == Drift::on_cpu && in_cpu_)) value = T{};
    if constexpr (std::same_as<T, Bytes>) {
      if (rule.drift == Drift::by_pages) value = (value / (kGiB / 2) + 1) / 2;
    }
  }

 private:
  bool in_cpu_ = false;
};

// Equal for two values that differ only in what drifts, so that an unchanged node keeps its own.
template <class T>
std::string fingerprint_of(T value) {
  DriftEraser eraser;
  walk(value, {}, eraser);
  return hash_text(compact_json(encode(value)));
}

}  // namespace gpuinv
