#include "collector/api/access.h"

#include <gnutls/crypto.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace gpuinv::collector {
namespace {

// Digests are compared, so that not even a token's length shows in the time taken.
std::array<unsigned char, 32> digest_of(std::string_view token) {
  std::array<unsigned char, 32> digest{};
  if (gnutls_hash_fast(GNUTLS_DIG_SHA256, token.data(), token.size(), digest.data()) < 0) {
    throw Error("GnuTLS has no SHA-256");
  }
  return digest;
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
      takes_certificates_(settings.client_ca_file.has_value()) {}

std::vector<Access::Token> Access::read_tokens(const std::optional<Path>& file, bool may_be_bound) {
  if (!file) return {};
  const std::string text = read_file(*file, 16 * kMiB);
  std::vector<Token> tokens;
  std::set<std::string> seen;
  for (const std::string& line : split(without_byte_order_mark(text), "\n")) {
    if (line.starts_with('#')) continue;
    const std::vector<std::string> words = split(line, " \t");
    if (!seen.insert(words.front()).second) {
      throw Error("{} holds a token twice; a line is TOKEN, or TOKEN HOSTNAME", file->string());
    }
    Token& token = tokens.emplace_back(Token{digest_of(words.front())});
    if (words.size() == 1) continue;
    if (!may_be_bound) throw Error("{}: a read token is one word on its line", file->string());
    token.grant.hostnames.emplace(words.begin() + 1, words.end());
  }
  if (tokens.empty()) throw Error("{} holds no token", file->string());
  return tokens;
}

const Access::Token* Access::find_token(const std::vector<Token>& tokens, const Request& request) {
  const std::vector<std::string> words = split(request.header("authorization"), " ");
  if (words.size() != 2 || to_lower(words[0]) != "bearer") return nullptr;
  const auto digest = digest_of(words[1]);
  const Token* found = nullptr;
  for (const Token& token : tokens) {
    if (gnutls_memcmp(token.digest.data(), digest.data(), digest.size()) == 0) found = &token;
  }
  return found;
}

void Access::admit_reader(const Request& request) const {
  if (guards_reading() && find_token(readers_, request) == nullptr) {
    throw Refusal(401, "this needs the read token, as 'Authorization: Bearer TOKEN'");
  }
}

Grant Access::admit_writer(const Request& request) const {
  // Browsers send it. Any web site could otherwise post to a collector on its visitor's loopback.
  if (request.headers.contains("origin")) throw Refusal(403, "web pages may not write");
  if (!guards_writing()) return {};
  if (takes_certificates_ && !request.certified_names.empty()) return {request.certified_names};
  if (const Token* token = find_token(writers_, request)) return token->grant;
  throw Refusal(401, "this needs {}{}{}",
                writers_.empty() ? "" : "a write token, as 'Authorization: Bearer TOKEN'",
                !writers_.empty() && takes_certificates_ ? ", or " : "",
                takes_certificates_ ? "a valid client certificate from the collector's CA" : "");
}

}  // namespace gpuinv::collector
