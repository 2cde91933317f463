#include "fleet/api.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "config/config.h"

namespace gpuinv::fleet {

Api::Api(Endpoint endpoint) : endpoint_(std::move(endpoint)) {
  std::string& url = endpoint_.url;
  if (url.empty()) throw UsageError("name the collector with --url or GPUINV_URL");
  if (!is_web_address(url)) throw UsageError("--url must be an address such as https://HOST:8790");
  url.resize(std::min({url.find("/api/v1"), url.find('#'), url.size()}));
  while (url.ends_with('/')) url.pop_back();
  start_http();
}

std::string Api::text(const Target& target, const HttpRequest& query) const {
  Endpoint endpoint = endpoint_;
  endpoint.url += "/api/v1";
  for (const std::string& piece : target.path) endpoint.url += '/' + percent_encoded(piece);
  for (char sign = '?'; const auto& [name, value] : target.query) {
    endpoint.url += fmt::format("{}{}={}", std::exchange(sign, '&'), name, percent_encoded(value));
  }
  HttpAnswer answer;
  try {
    answer = ask(endpoint, {query.method, query.json, 4 * kGiB});
  } catch (const Error& error) {
    throw Error("no answer from {}: {}", label_of(endpoint_), error.what());
  }
  if (answer.status == 200) return std::move(answer.body);
  if (answer.status == 414 || answer.status == 431) {
    throw UsageError(
        "the filters are longer than the collector takes; ask for fewer names at once");
  }
  const Json refusal = Json::parse(answer.body, nullptr, false);
  if (!refusal.is_object() || !refusal.value("error", Json()).is_string()) {
    throw Error("{} answered with HTTP {}", label_of(endpoint_), answer.status);
  }
  const std::string cause = refusal["error"].get<std::string>();
  if (answer.status == 400) throw UsageError("{}", cause);
  if (answer.status != 401) throw Error("{}", cause);
  throw Error("{}; give it with --token-file or GPUINV_TOKEN",
              cause.substr(0, cause.find(", as ")));
}

Json Api::json(const Target& target, const HttpRequest& query) const {
  Json answer = Json::parse(text(target, query), nullptr, false);
  if (!answer.is_object()) throw Error("{} does not answer as a collector", label_of(endpoint_));
  return answer;
}

Json Api::items(Target target, std::optional<std::size_t> most) const {
  constexpr std::size_t kLargestPage = 1000;
  Json all = Json::array();
  while (!most || all.size() < *most) {
    target.query["limit"] =
        std::to_string(most ? std::min(*most - all.size(), kLargestPage) : kLargestPage);
    Json page = json(target);
    for (Json& item : page.at("items")) all.push_back(std::move(item));
    if (page.at("next").is_null()) break;
    target.query["cursor"] = page["next"].get<std::string>();
  }
  return all;
}

}  // namespace gpuinv::fleet
