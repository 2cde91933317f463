#pragma once

// Authentication: which tokens and certificates may read, report, or act as an admin.

#include <array>
#include <map>

#include "collector/http/message.h"
#include "config/config.h"

namespace gpuinv::collector {

// The nodes that a client may report as.
struct Grant {
  std::optional<std::vector<std::string>> hostnames;  // If unset, any node.

  void require(const std::string& hostname) const;  // Throws Refusal.
};

// Who may do what. Reading and writing are each open to all until a way to authenticate is set for
// it. Admins' routes are open only while there is no authentication at all.
class Access {
 public:
  // Reads the token files. Throws Error.
  explicit Access(const ServerSettings& settings);

  bool guards_reading() const { return !readers_.empty(); }
  bool guards_writing() const { return !writers_.empty() || takes_certificates_; }
  bool takes_write_tokens() const { return !writers_.empty(); }
  bool guards_admins() const { return guards_reading() || guards_writing() || has_admins(); }
  bool has_admins() const { return !admins_.empty(); }
  // The name beside the request's token, if that is an admin's.
  std::optional<std::string> admin_of(const Request& request) const;

  // All throw Refusal.
  void admit_reader(const Request& request) const;
  Grant admit_writer(const Request& request) const;
  std::string admit_admin(const Request& request) const;  // Gives the admin's name.

 private:
  using Tokens = std::map<std::array<unsigned char, 32>, Grant>;  // Keyed by the token's SHA-256.

  static Tokens read_tokens(const std::optional<Path>& file, bool may_be_bound);
  static const Grant* find_token(const Tokens& tokens, const Request& request);

  void refuse_other_sites(const Request& request) const;

  Tokens readers_;
  Tokens writers_;
  Tokens admins_;  // Here a Grant's "hostnames" are the words of the owner's name.
  bool takes_certificates_;
  std::string public_host_;
};

}  // namespace gpuinv::collector
