#include "collector/api/parameters.h"

#include "base/text.h"
#include "collector/model/observation.h"

namespace gpuinv::collector {
namespace {

constexpr std::int64_t kLargestLimit = 1000;
constexpr std::size_t kLongestList = 256;

void add_items(Choice<std::string>& choice, std::string_view list, bool is_negated, Commas commas) {
  for (std::size_t at = 0; at < list.size(); ++at) {
    at = std::min(list.find_first_not_of(' ', at), list.size());
    const bool has_bang = list.substr(at).starts_with('!');
    std::string item;
    bool in_brackets = false;
    for (at += has_bang ? 1 : 0; at < list.size() && (in_brackets || list[at] != ','); ++at) {
      if (list[at] == '[') in_brackets = commas == Commas::may_be_in_a_host_list;
      if (list[at] == ']') in_brackets = false;
      const bool escapes = list[at] == '\\' && list.find_first_of(",!\\", at + 1) == at + 1;
      item += list[escapes ? ++at : at];
    }
    if (trim(item).empty()) continue;
    (has_bang != is_negated ? choice.unwanted : choice.wanted).emplace_back(trim(item));
  }
}

}  // namespace

BadParameter bad_value(const std::string& name, std::string_view value, std::string_view wanted) {
  return {name, fmt::format("'{}' is not {}", clip(value), wanted)};
}

OptionalText Parameters::text(const std::string& name) {
  known_.insert(name);
  if (query_.count(name) > 1) throw BadParameter(name, "is given twice; a list is written a,b");
  const auto found = query_.find(name);
  return found == query_.end() || found->second.empty() ? OptionalText() : found->second;
}

std::optional<Bytes> Parameters::size(const std::string& name) {
  OptionalText value = text(name);
  if (!value) return std::nullopt;
  if (value->find_first_not_of("0123456789.") == std::string::npos) {
    // A bare number is GiB, unless it is so large that it must be bytes.
    *value += parse_number<Bytes>(*value) >= 4 * kKiB ? "B" : "GiB";
  }
  return read_as(name, [&] { return parse_size(*value); });
}

std::optional<Timestamp> Parameters::time(const std::string& name, DayEdge edge) {
  const OptionalText value = text(name);
  if (!value) return std::nullopt;
  const Time read = read_as(name, [&] { return parse_time_or_age(*value, edge, current_time()); });
  return read.time_since_epoch().count();
}

std::optional<bool> Parameters::truth(const std::string& name) {
  const OptionalText value = text(name);
  if (!value) return std::nullopt;
  if (value != "true" && value != "false") throw bad_value(name, *value, "true or false");
  return value == "true";
}

std::int64_t Parameters::limit() {
  const std::string value = text("limit").value_or("100");
  const std::int64_t limit = parse_number<std::int64_t>(value).value_or(0);
  if (limit < 1) throw bad_value("limit", value, "a whole number from 1 up");
  return std::min(limit, kLargestLimit);
}

std::optional<Timestamp> Parameters::as_of() {
  if (time("at", DayEdge::start) > now_stamp() + kClockError) {
    throw BadParameter("at", fmt::format("'{}' is in the future; it is {} now", *text("at"),
                                         format_stamp(now_stamp())));
  }
  const auto at = time("at", DayEdge::end);
  return at < now_stamp() ? at : std::nullopt;
}

Choice<std::string> Parameters::choice(const std::string& name, Commas commas) {
  Choice<std::string> choice;
  const std::string list = text(name).value_or("");
  add_items(choice, list, false, commas);
  const bool may_be_one_name = commas == Commas::may_be_in_a_name && choice.wanted.size() > 1;
  if (!list.empty() && choice.empty()) choice.wanted = {list};
  add_items(choice, text(name + '!').value_or(""), true, commas);
  if (commas != Commas::may_be_in_a_host_list &&
      choice.wanted.size() + choice.unwanted.size() > kLongestList) {
    throw BadParameter(name, fmt::format("has more than the limit of {} values", kLongestList));
  }
  if (may_be_one_name) choice.wanted.push_back(list);
  return choice;
}

void Parameters::finish() const {
  for (const auto& entry : query_) {
    if (known_.contains(entry.first)) continue;
    std::vector<std::string> names(known_.begin(), known_.end());
    std::erase_if(names, [](const std::string& name) { return name.ends_with('!'); });
    const std::string name = clip(entry.first);
    throw BadParameter(name, fmt::format("unknown parameter '{}'; this route takes {}", name,
                                         names.empty() ? "none" : join(names, ", ")));
  }
}

}  // namespace gpuinv::collector
