#include "base/json.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "base/find.h"
#include "base/text.h"

namespace gpuinv {
namespace {

// Calls `visit` with the position of each of {}[]:, outside strings, and the last string before it.
void for_each_sign(std::string_view text, const auto& visit) {
  std::string_view last_string = text.substr(0, 0);
  for (const char *at = text.data(), *end = at + text.size(); at < end; ++at) {
    if (*at == '"') {
      const char* start = at + 1;
      while (++at < end && *at != '"') at += *at == '\\' && at + 1 < end ? 1 : 0;
      if (at == end) return;
      last_string = {start, at};
    } else if (*at == ',' || *at == ':' || *at == '{' || *at == '}' || *at == '[' || *at == ']') {
      visit(at, last_string);
    }
  }
}

// The parser has no depth limit, and all that walks its result is recursive.
void check_depth(std::string_view text) {
  int depth = 0;
  for_each_sign(text, [&](const char* sign, std::string_view) {
    if (*sign == ']' || *sign == '}') {
      --depth;
    } else if ((*sign == '[' || *sign == '{') && ++depth > kMaxJsonDepth) {
      throw Error("nested deeper than the limit of {} levels", kMaxJsonDepth);
    }
  });
}

void make_numbers_whole(Json& value) {
  if (value.is_number_float()) value = json_number(value);
  if (value.is_structured()) std::for_each(value.begin(), value.end(), make_numbers_whole);
}

std::string compact(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// The library prints another order only from a copy, which would double the agent's heap.
void append_indented(std::string& text, const Json& value, const std::string& line_start) {
  if (value.is_primitive() || value.empty()) {
    text += compact(value);
    return;
  }
  const std::string inner = line_start + "  ";
  text += value.is_array() ? '[' : '{';
  const auto append = [&](const std::string& label, const Json& item) {
    append_indented(text.append(inner).append(label), item, inner);
    text += ',';
  };
  if (value.is_array()) {
    for (const Json& item : value) append({}, item);
  } else {
    for (const auto& key : keys_in_reading_order(value)) append(compact(key) + ": ", value[key]);
  }
  text.pop_back();
  text.append(line_start) += value.is_array() ? ']' : '}';
}

}  // namespace

Json json_number(double number) {
  if (std::trunc(number) != number || std::abs(number) > 0x1p53) return number;
  return number < 0 ? Json(static_cast<std::int64_t>(number))
                    : Json(static_cast<std::uint64_t>(number));
}

Json parse_json(std::string_view text) {
  if (std::ssize(text) > kMaxJsonBytes) {
    throw Error("larger than the limit of {}", format_size(kMaxJsonBytes));
  }
  if (trim(text).empty()) throw Error("empty, where JSON was expected");
  check_depth(text);
  try {
    Json json = Json::parse(text);
    make_numbers_whole(json);
    return json;
  } catch (const Json::exception& error) {
    constexpr std::size_t kLongestCause = 200;  // The cause quotes input, which can be huge.
    const std::string_view cause = error.what();
    throw Error("not valid UTF-8 JSON: {}",
                one_line(cause.substr(cause.find("] ") + 2, kLongestCause)));
  }
}

std::string without_objects(std::string_view text, JsonKeys keys) {
  std::string rest;
  const char* copied = text.data();
  char last_sign = 0;
  int depth = 0;  // Within such an object.
  for_each_sign(text, [&](const char* sign, std::string_view key) {
    if (*sign == '{' && depth > 0) {
      ++depth;
    } else if (*sign == '{' && last_sign == ':' && contains(keys, key)) {
      rest.append(std::exchange(copied, sign + 1), sign + 1);
      depth = 1;
    } else if (*sign == '}' && depth > 0 && --depth == 0) {
      copied = sign;
    }
    last_sign = *sign;
  });
  return rest.append(copied, text.data() + text.size());
}

std::vector<JsonMembers> leading_members_at(std::string_view text, JsonKeys path) {
  std::vector<JsonMembers> objects;
  std::vector<std::string_view> open_keys;  // The root's is first, and empty.
  std::string_view key;
  const char* last_sign = text.data();
  const char* member = nullptr;
  const auto is_at_path = [&] {
    return open_keys.size() == path.size() + 1 &&
           std::equal(path.begin(), path.end(), open_keys.begin() + 1);
  };
  for_each_sign(text, [&](const char* sign, std::string_view last_string) {
    if (*sign == '{') {
      open_keys.push_back(key);
      if (is_at_path()) objects.emplace_back();
    } else if (*sign == '}' && !open_keys.empty()) {
      if (is_at_path()) member = nullptr;
      key = open_keys.back();  // For the next object of an array.
      open_keys.pop_back();
    } else if (*sign == ':' && last_string.data() > last_sign) {
      key = last_string;
      if (is_at_path() && (*last_sign == '{' || *last_sign == ',')) {
        const char* previous = std::exchange(member, key.data() - 1);
        if (previous != nullptr) objects.back().emplace_back(previous, member);
      }
    }
    last_sign = sign;
  });
  return objects;
}

std::vector<std::string> keys_in_reading_order(const Json& object) {
  static constexpr auto kLeading = std::to_array<std::string_view>(
      {"schema_version", "generator", "report_id", "collected_at", "fingerprint", "node",
       "software", "probes", "hostname", "id", "code", "kind", "name", "type", "vendor", "address",
       "state", "status", "severity"});
  const auto rank = [&](const std::string& key) {
    return std::pair(std::ranges::find(kLeading, key), object[key].is_structured());
  };
  std::vector<std::string> keys;
  for (const auto& member : object.items()) keys.push_back(member.key());
  std::ranges::stable_sort(keys, {}, rank);
  return keys;
}

std::string print_json(const Json& value) {
  std::string text;
  append_indented(text, value, "\n");
  text += '\n';
  return text;
}

}  // namespace gpuinv
