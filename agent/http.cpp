#include "agent/http.h"

#include <curl/curl.h>

#include <array>
#include <nlohmann/json.hpp>

#include "base/find.h"
#include "base/json.h"
#include "base/text.h"

// Only what libcurl 7.61 has (RHEL 8), since the portable agent uses the node's own.

namespace gpuinv {
namespace {

constexpr std::size_t kLongestReply = 64 * kKiB;
constexpr std::size_t kLongestQuote = 300;

struct Transfer {
  std::string body;
  Duration retry_after{};
  bool has_offer = false;
  std::optional<std::string> base;
};

std::size_t on_header(char* data, std::size_t, std::size_t size, Transfer* transfer) {
  const std::string_view line(data, size);
  const std::string name = to_lower(line.substr(0, line.find(':')));
  const std::string value(trim(line.substr(std::min(name.size() + 1, size))));
  if (name == "retry-after") transfer->retry_after = parse_retry_after(value);
  if (name == "gpuinv-accepts") transfer->has_offer = contains(split(value, ", "), "repeats");
  if (name == "gpuinv-base" && is_one_word(value)) transfer->base = value;
  return size;
}

std::size_t on_body(char* data, std::size_t, std::size_t size, Transfer* transfer) {
  transfer->body.append(data, size);
  return transfer->body.size() > kLongestReply ? 0 : size;
}

// A server may quote the request back, and libcurl quotes a proxy's address.
std::string quote_without_secrets(std::string text, const CollectorSettings& collector,
                                  const std::vector<std::string>& headers) {
  std::vector<std::string> secrets{collector.proxy.value_or("")};
  if (const auto query = collector.url.find('?'); query != std::string::npos) {
    secrets.push_back(collector.url.substr(query + 1));
  }
  if (const std::string path = path_of(collector); !is_public_path(path)) secrets.push_back(path);
  for (const std::string& header : headers) secrets.push_back(split(header, " ").back());
  for (const std::string& secret : secrets) {
    if (secret.empty()) continue;
    for (auto at = text.find(secret); at != std::string::npos; at = text.find(secret, at + 3)) {
      text.replace(at, secret.size(), "***");
    }
  }
  return one_line(join(split(text.substr(0, kLongestQuote), "\r\n"), " "));
}

// Any other endpoint may answer with anything.
std::optional<std::string> receipt_field(std::string_view body, const char* key) try {
  return parse_json(body).at(key).get<std::string>();
} catch (const std::exception&) {
  return std::nullopt;
}

CURLSH* share_of(TlsSessions& sessions) {
  if (!sessions.share) {
    sessions.share.reset(curl_share_init(), curl_share_cleanup);
    curl_share_setopt(sessions.share.get(), CURLSHOPT_SHARE, CURL_LOCK_DATA_SSL_SESSION);
  }
  return sessions.share.get();
}

bool is_setup_fault(CURLcode code) {
  constexpr int kWrongHostName = 51;  // Before 7.62, which joined it with the next.
  constexpr int kUnknownAuthority = 60;
  return code == kWrongHostName || code == kUnknownAuthority ||
         contains(std::array{CURLE_URL_MALFORMAT, CURLE_SSL_CONNECT_ERROR, CURLE_SSL_CERTPROBLEM,
                             CURLE_SSL_CACERT_BADFILE},
                  code);
}

}  // namespace

Reply post_report(const CollectorSettings& collector, const Parcel& parcel, TlsSessions& sessions,
                  int cancel) {
  std::vector<std::string> own_headers = collector.headers;
  try {
    if (const auto token = read_token(collector)) {
      own_headers.push_back("Authorization: Bearer " + *token);
    }
  } catch (const Error& error) {
    return {.setup_fault = true, .kind = error.what(), .text = error.what()};
  }
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(),
                                                                   curl_easy_cleanup);
  if (!headers || !handle) throw std::bad_alloc();
  curl_slist_append(headers.get(), "Expect:");  // Spares a round trip.
  if (parcel.is_gzipped) curl_slist_append(headers.get(), "Content-Encoding: gzip");
  if (parcel.waited) {
    curl_slist_append(headers.get(),
                      fmt::format("Gpuinv-Waited-Ms: {}", parcel.waited->count()).c_str());
  }
  if (parcel.base) curl_slist_append(headers.get(), ("Gpuinv-Base: " + *parcel.base).c_str());
  for (const std::string& header : own_headers) curl_slist_append(headers.get(), header.c_str());

  CURL* curl = handle.get();
  Transfer transfer;
  std::array<char, CURL_ERROR_SIZE> cause{};
  set_route(curl, collector);
  curl_easy_setopt(curl, CURLOPT_SHARE, share_of(sessions));
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "gpuinv-agent/" GPUINV_VERSION);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, parcel.body.data());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(parcel.body.size()));
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  set_cancel(curl, cancel);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause.data());
  const CURLcode code = curl_easy_perform(curl);

  // A status counts even where the transfer broke after it: a server may refuse and hang up.
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (status < 200) {
    const std::string kind = curl_easy_strerror(code);
    return {.setup_fault = is_setup_fault(code),
            .kind = kind,
            .text = quote_without_secrets(cause[0] ? cause.data() : kind, collector, own_headers)};
  }
  const std::string kind = fmt::format("HTTP {}", status);
  const std::string quote = quote_without_secrets(transfer.body, collector, own_headers);
  Reply reply{.status = static_cast<int>(status),
              .retry_after = transfer.retry_after,
              .kind = kind,
              .text = quote.empty() ? kind : fmt::format("{} ({})", kind, quote),
              .has_offer = transfer.has_offer,
              .base = transfer.base};
  if (const auto warning = receipt_field(transfer.body, "warning")) {
    reply.warning = quote_without_secrets(*warning, collector, own_headers);
  }
  return reply;
}

}  // namespace gpuinv
