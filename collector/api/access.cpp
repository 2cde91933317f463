#include "collector/api/access.h"

#include <gnutls/crypto.h>

#include <algorithm>

#include "base/text.h"
#include "net/client.h"

namespace gpuinv::collector {
namespace {

// Digests are compared, so that the time taken tells nothing of a token.
std::array<unsigned char, 32> digest_of(std::string_view token) {
  std::array<unsigned char, 32> digest{};
  if (gnutls_hash_fast(GNUTLS_DIG_SHA256, token.data(), token.size(), digest.data()) < 0) {
    throw Error("GnuTLS has no SHA-256");
  }
  return digest;
}

// "example.org:8790", of a URL or an origin.
std::string authority_of(const std::string& url) {
  const auto pieces = split(to_lower(url), "/");
  return pieces.size() > 1 ? pieces[1] : "";
}

// Another site can point a DNS name of its own at this collector, but not an address or localhost.
bool is_address_or_localhost(const std::string& authority) {
  const std::string host = authority.substr(0, authority.find(':'));
  return authority.starts_with('[') || host == "localhost" ||
         host.find_first_not_of("0123456789.") == std::string::npos;
}

// A token followed only by a comment is refused: commenting out its host names must not let it
// report as any node.
void require_host_names(const Path& file, const std::vector<std::string>& names) {
  if (names.empty()) {
    throw Error("{}: a token admits no node; its comment needs a line of its own", file.string());
  }
  for (const std::string& name : names) {
    if (name.find_first_of(",[") == std::string::npos) continue;
    throw Error("{}: '{}' is no host name; give each in full, with spaces between", file.string(),
                one_line(name));
  }
}

}  // namespace

void Grant::require(const std::string& hostname) const {
  const auto is_it = [&](const std::string& name) { return to_lower(name) == to_lower(hostname); };
  if (!hostnames || std::ranges::any_of(*hostnames, is_it)) return;
  throw Refusal(403, "these credentials are bound to {}, not to {}", join(*hostnames, ", "),
                hostname);
}

Access::Access(const ServerSettings& settings)
    : readers_(read_tokens(settings.read_token_file, false)),
      writers_(read_tokens(settings.write_token_file, true)),
      admins_(read_tokens(settings.admin_token_file, true)),
      takes_certificates_(settings.client_ca_file.has_value()),
      public_host_(authority_of(settings.public_url.value_or(""))) {
  if (settings.public_url && !is_web_address(*settings.public_url)) {
    throw Error("public_url must be an address such as https://inventory.example.org");
  }
  for (const auto& [digest, grant] : writers_) {
    if (grant.hostnames) require_host_names(*settings.write_token_file, *grant.hostnames);
  }
  for (const auto& [digest, words] : admins_) {
    if (words.hostnames && !words.hostnames->empty()) continue;
    throw Error("{}: an admin's line is TOKEN NAME",
                settings.admin_token_file.value_or("").string());
  }
}

Access::Tokens Access::read_tokens(const std::optional<Path>& file, bool may_be_bound) {
  if (!file) return {};
  const std::string text = read_file(*file, 16 * kMiB);
  Tokens tokens;
  for (const std::string& line : split(without_byte_order_mark(text), "\r\n")) {
    if (line.starts_with('#')) continue;
    const std::vector<std::string> words = split(line, " \t");
    if (!is_one_word(words.front())) {
      throw Error("{}: a token is not all printable ASCII", file->string());
    }
    const auto [token, is_new] = tokens.try_emplace(digest_of(words.front()));
    if (!is_new) {
      throw Error("{} holds a token twice; a line is TOKEN, or TOKEN HOSTNAME", file->string());
    }
    if (words.size() == 1) continue;
    if (!may_be_bound) throw Error("{}: a read token is one word on its line", file->string());
    const auto comment =
        std::find_if(words.begin() + 1, words.end(), [](auto& word) { return word[0] == '#'; });
    token->second.hostnames.emplace(words.begin() + 1, comment);
  }
  if (tokens.empty()) throw Error("{} holds no token", file->string());
  return tokens;
}

const Grant* Access::find_token(const Tokens& tokens, const Request& request) {
  const std::vector<std::string> words = split(request.header("authorization"), " ");
  if (words.size() != 2 || to_lower(words[0]) != "bearer") return nullptr;
  const auto found = tokens.find(digest_of(words[1]));
  return found == tokens.end() ? nullptr : &found->second;
}

void Access::admit_reader(const Request& request) const {
  if (guards_reading() && find_token(readers_, request) == nullptr && !admin_of(request)) {
    throw Refusal(401, "this needs the read token, as 'Authorization: Bearer TOKEN'");
  }
}

Grant Access::admit_writer(const Request& request) const {
  // Only browsers send Origin. Any web site could otherwise post to a collector on its visitor's
  // loopback.
  if (request.headers.contains("origin")) throw Refusal(403, "web pages may not write");
  if (!guards_writing()) return {};
  if (takes_certificates_ && !request.certified_names.empty()) return {request.certified_names};
  if (const Grant* grant = find_token(writers_, request)) return *grant;
  throw Refusal(401, "this needs {}{}{}",
                writers_.empty() ? "" : "a write token, as 'Authorization: Bearer TOKEN'",
                !writers_.empty() && takes_certificates_ ? ", or " : "",
                takes_certificates_ ? "a valid client certificate from the collector's CA" : "");
}

std::optional<std::string> Access::admin_of(const Request& request) const {
  const Grant* words = find_token(admins_, request);
  if (words == nullptr || !words->hostnames) return std::nullopt;
  return join(*words->hostnames, " ");
}

// Browsers name the page that asks. Behind a proxy, Host need not be what the browser saw.
void Access::refuse_other_sites(const Request& request) const {
  if (!request.headers.contains("origin")) return;
  const std::string origin = authority_of(request.header("origin"));
  if (!origin.empty() && origin == public_host_) return;
  const std::string site = request.header("sec-fetch-site");
  const bool is_same = site.empty() ? !origin.empty() && origin == to_lower(request.header("host"))
                                    : site == "same-origin";
  if (is_same && (has_admins() || is_address_or_localhost(origin))) return;
  throw Refusal(403, "only the collector's own page may do this; if '{}' is that, set public_url",
                one_line(origin.substr(0, 255)));
}

std::string Access::admit_admin(const Request& request) const {
  refuse_other_sites(request);
  if (!guards_admins()) return "anonymous";
  if (auto name = admin_of(request)) return *name;
  if (!has_admins()) throw Refusal(403, "this needs an admin, and there is no admin_token_file");
  throw Refusal(401, "this needs an admin token, as 'Authorization: Bearer TOKEN'");
}

}  // namespace gpuinv::collector
