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

// The parser has no depth limit, and all that walks its result is recursive.
void check_depth(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (const char *at = text.data(), *end = at + text.size(); at < end; ++at) {
    if (*at == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (*at == '\\' && at + 1 < end) ++at;
    } else if (*at == ']' || *at == '}') {
      --depth;
    } else if ((*at == '[' || *at == '{') && ++depth > kMaxJsonDepth) {
      throw Error("nested deeper than the limit of {} levels", kMaxJsonDepth);
    }
  }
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

std::string without_objects(std::string_view text, std::initializer_list<std::string_view> keys) {
  std::string rest;
  std::size_t copied = 0;
  std::string_view last_string;
  int depth = 0;  // Within such an object.
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      const std::size_t start = at + 1;
      while (++at < text.size() && text[at] != '"') at += text[at] == '\\' ? 1 : 0;
      last_string = text.substr(start, at - start);
    } else if (text[at] == '{' && depth > 0) {
      ++depth;
    } else if (text[at] == '{' && contains(keys, std::exchange(last_string, {}))) {
      rest += text.substr(copied, at + 1 - copied);
      copied = at + 1;
      depth = 1;
    } else if (text[at] == '}' && depth > 0 && --depth == 0) {
      copied = at;
    } else if (text[at] == ',' || text[at] == '[') {
      last_string = {};
    }
  }
  return rest.append(text.substr(copied));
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
