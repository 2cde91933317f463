// The routes by which admins change the fleet, and the one that tells a client what it may do.

#include "base/text.h"
#include "collector/api/columns.h"
#include "collector/api/handlers.h"
#include "collector/ingest/actions.h"
#include "collector/store/incidents.h"

namespace gpuinv::collector {
namespace {

// Commits the deed, which gives the answer. It runs again if its transaction is rolled back.
Response commit_deed(Call& call, const std::function<Json(const Transaction&)>& deed) {
  call.parameters.finish();
  Json answer;
  call.service.writer.commit(
      [&](Database& database) { answer = deed(call.service.transaction(database)); });
  return json_response(answer);
}

Timestamp end_of_acknowledgement(const std::string& text) {
  const Time until = read_as("until", [&] { return parse_deadline(text, current_time()); });
  if (until <= current_time()) throw bad_value("until", text, "in the future");
  return until.time_since_epoch().count();
}

SeenTrouble read_covers(const Json& covers) try {
  SeenTrouble seen;
  const auto number = [](const Json& json) {
    return static_cast<std::int64_t>(json.get_ref<const Json::number_unsigned_t&>());
  };
  for (const auto& [key, value] : covers.get_ref<const Json::object_t&>()) {
    if (key != "incidents" && key != "absence") throw Error("unknown member");
    if (value.is_null()) continue;
    if (key == "incidents") {
      for (const Json& one : value.get_ref<const Json::array_t&>())
        seen.incidents[number(one.at("id"))] = number(one.at("revision"));
      continue;
    }
    const auto& absence = value.get_ref<const std::string&>();
    seen.is_next_absence = absence == "next";
    seen.is_unknown = absence == "unknown";
    seen.silent_since = parse_stamp(absence);
    if (!seen.is_next_absence && !seen.is_unknown && !seen.silent_since) throw Error("no absence");
  }
  return seen;
} catch (const std::exception&) {
  throw Refusal(
      400, "covers: must be {}",
      R"({"incidents": [{"id": N, "revision": N}], "absence": "next", "unknown" or TIME})");
}

}  // namespace

Response post_acknowledgement(Call& call) {
  constexpr std::size_t kLongest = 1000;
  const std::string body = call.body->take();
  if (std::ssize(body) > 64 * kKiB)
    throw Refusal(413, "the body is larger than the limit of 64 KiB");
  const Json json = Json::parse(body, nullptr, false);
  if (!json.is_object()) throw Refusal(400, "the body is not a JSON object");
  std::map<std::string, OptionalText> given{
      {"node", {}}, {"device", {}}, {"code", {}}, {"until", {}}, {"note", {}}};
  std::optional<SeenTrouble> seen;
  for (const auto& member : json.items()) {
    const Json& value = member.value();
    if (member.key() == "covers") {
      if (!value.is_null()) seen = read_covers(value);
      continue;
    }
    if (!given.contains(member.key())) {
      throw Refusal(400,
                    "unknown member '{}'; the body has node, device, code, covers, until and note",
                    clip(member.key()));
    }
    if (value.is_null()) continue;
    if (!value.is_string() || value.get_ref<const std::string&>().size() > kLongest) {
      throw Refusal(400, "{}: must be a text of at most {} bytes", member.key(), kLongest);
    }
    const std::string_view text = trim(value.get_ref<const std::string&>());
    if (!text.empty()) given[member.key()] = text;
  }
  const auto required = [&](const std::string& key) {
    if (const OptionalText& value = given[key]) return *value;
    throw Refusal(400, "{}: is missing", key);
  };
  Acknowledgement wish{.node = required("node"),
                       .device = given["device"],
                       .code = given["code"],
                       .note = required("note")};
  if (const OptionalText& until = given["until"]) wish.until = end_of_acknowledgement(*until);
  wish.by = call.admin;
  return commit_deed(call, [&](const Transaction& transaction) {
    Acknowledgement made = wish;
    made.node_id = require_node(transaction.database, made.node);
    acknowledge(transaction, made, seen);
    return as_json(made);
  });
}

Response delete_acknowledgement(Call& call) {
  const std::string& id = call.arguments[0];
  return commit_deed(call, [&](const Transaction& transaction) {
    auto found =
        load_acknowledgement(transaction.database, parse_number<std::int64_t>(id).value_or(0));
    if (!found || found->ended_at)
      throw Refusal(404, "no acknowledgement in force has the id '{}'", clip(id));
    withdraw(transaction, *found, call.admin);
    found->ended_at = transaction.now();
    return as_json(*found);
  });
}

Response delete_node(Call& call) {
  const std::string& name = call.arguments[0];
  const bool purges = call.parameters.flag("purge");
  return commit_deed(call, [&](const Transaction& transaction) {
    const NodeId node = require_node(transaction.database, name);
    if (purges) purge_node(transaction, node);
    if (!purges && !retire_node(transaction, node, call.admin)) throw no_such_node(name);
    return Json{{"node", name}};
  });
}

Response delete_missing_device(Call& call) {
  const std::vector<std::string>& words = call.arguments;
  return commit_deed(call, [&](const Transaction& transaction) {
    const NodeId node = require_node(transaction.database, words[0]);
    if (dismiss_card(transaction, node, words[1])) return Json{{"node", words[0]}};
    throw Refusal(404,
                  "the collector misses no device '{}' in that node; where the node itself does, "
                  "run `gpuinv clear` there",
                  clip(words[1]));
  });
}

Response get_access(Call& call) {
  const auto settings = call.service.settings();
  const Access& access = settings->access;
  const char* without_token = access.guards_writing() ? "certificate" : "open";
  const char* without_admins = access.guards_admins() ? "nobody" : "open";
  return json_response({{"reporting", access.takes_write_tokens() ? "token" : without_token},
                        {"managing", access.has_admins() ? "token" : without_admins},
                        {"admin", as_json(access.admin_of(call.request))}});
}

}  // namespace gpuinv::collector
