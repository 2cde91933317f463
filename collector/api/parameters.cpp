#include "collector/api/parameters.h"

#include "base/text.h"

namespace gpuinv::collector {
namespace {

constexpr std::int64_t kDefaultLimit = 100;
constexpr std::int64_t kLargestLimit = 1000;

Refusal bad_value(std::string_view name, std::string_view value, std::string_view wanted) {
  return {400, "{}: '{}' is not {}", name, clip(value), wanted};
}

// Whether the word names a value of the list's type, which is then added.
template <class Enum>
bool add_named(std::vector<Enum>& list, std::string_view word) {
  const auto value = parse_enum<Enum>(word);
  if (value) list.push_back(*value);
  return value.has_value();
}

}  // namespace

OptionalText Parameters::text(const std::string& name) {
  known_.insert(name);
  if (query_.count(name) > 1) throw Refusal(400, "{}: is given twice", name);
  const auto found = query_.find(name);
  return found == query_.end() || found->second.empty() ? OptionalText() : found->second;
}

OptionalText Parameters::lower(const std::string& name) {
  const OptionalText value = text(name);
  return value ? OptionalText(to_lower(trim(*value))) : value;
}

std::optional<std::int64_t> Parameters::number(const std::string& name) {
  const OptionalText value = text(name);
  if (!value) return std::nullopt;
  const auto parsed = parse_number<std::int64_t>(*value);
  if (parsed < 1) throw bad_value(name, *value, "a whole number from 1 up");
  return parsed;
}

std::optional<Bytes> Parameters::size(const std::string& name) {
  const OptionalText value = text(name);
  if (!value) return std::nullopt;
  if (const auto bytes = parse_number<Bytes>(*value); bytes >= 0) return bytes;
  try {
    return parse_size(*value);
  } catch (const Error&) {
    throw bad_value(name, *value, "a size, such as 40GiB");
  }
}

std::optional<Timestamp> Parameters::time(const std::string& name) {
  const OptionalText value = text(name);
  if (!value) return std::nullopt;
  if (const auto moment = parse_time(*value)) return moment->time_since_epoch().count();
  try {
    return now_stamp() - parse_duration(*value) / std::chrono::seconds(1);
  } catch (const Error&) {
    throw bad_value(name, *value, "a time such as 2026-01-31T12:00:00Z, or an age such as 24h");
  }
}

bool Parameters::flag(const std::string& name) {
  const std::string value = text(name).value_or("false");
  if (value != "true" && value != "false") throw bad_value(name, value, "true or false");
  return value == "true";
}

std::optional<EventKind> Parameters::event_kind() {
  const OptionalText name = text("kind");
  if (!name) return std::nullopt;
  if (const auto kind = parse_event_kind(*name)) return kind;
  throw bad_value("kind", *name, "a kind of event, such as device_removed");
}

std::optional<Severity> Parameters::severity() {
  const OptionalText name = lower("severity");
  if (!name) return std::nullopt;
  if (const auto severity = parse_enum<Severity>(*name)) return severity;
  throw bad_value("severity", *name, "info, warning or critical");
}

std::int64_t Parameters::limit() {
  return std::min(number("limit").value_or(kDefaultLimit), kLargestLimit);
}

Filter Parameters::filter() {
  Filter filter{.node = text("node"),
                .text = lower("q"),
                .finding = text("finding"),
                .vendor = lower("vendor"),
                .model = lower("model"),
                .driver = lower("driver"),
                .capability = lower("capability"),
                .extension = lower("extension"),
                .min_memory = size("min_memory"),
                .max_memory = size("max_memory")};
  if (const OptionalText least = text("min_capability")) {
    filter.min_capability = parse_capability(*least);
    if (!filter.min_capability) throw bad_value("min_capability", *least, "a version such as 8.0");
  }
  if (const OptionalText label = text("label")) {
    const auto equals = label->find('=');
    if (equals == std::string::npos) throw bad_value("label", *label, "KEY=VALUE");
    filter.label.emplace(clip(label->substr(0, equals)), clip(label->substr(equals + 1)));
  }
  for (const std::string& word : split(lower("type").value_or(""), ",")) {
    if (!add_named(filter.types, word)) throw bad_value("type", word, "gpu, accelerator or cpu");
  }
  for (const std::string& word : split(lower("state").value_or(""), ",")) {
    const bool of_nodes = add_named(filter.node_states, word);
    if (!add_named(filter.device_states, word) && !of_nodes) {
      throw bad_value("state", word,
                      "ok, unknown, warning, critical, stale, degraded or unavailable");
    }
  }
  return filter;
}

void Parameters::finish() const {
  for (const auto& entry : query_) {
    if (known_.contains(entry.first)) continue;
    throw Refusal(400, "unknown parameter '{}'; this route takes {}", clip(entry.first),
                  known_.empty() ? "none" : join({known_.begin(), known_.end()}, ", "));
  }
}

}  // namespace gpuinv::collector
