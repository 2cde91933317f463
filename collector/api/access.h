#pragma once

#include <array>
#include <map>

#include "collector/http/message.h"
#include "config/server_settings.h"

namespace gpuinv::collector {

// The nodes that a client may report as, or remove.
struct Grant {
  std::optional<std::vector<std::string>> hostnames;  // Without it, all.

  void require(const std::string& hostname) const;  // Throws Refusal.
};

// Who may do what. Reading and writing are each open until a way to authenticate is set for it.
class Access {
 public:
  // Reads the token files. Throws Error.
  explicit Access(const ServerSettings& settings);

  bool guards_reading() const { return !readers_.empty(); }
  bool guards_writing() const { return !writers_.empty() || takes_certificates_; }

  // Both throw Refusal.
  void admit_reader(const Request& request) const;
  Grant admit_writer(const Request& request) const;

 private:
  using Tokens = std::map<std::array<unsigned char, 32>, Grant>;  // By their digests.

  static Tokens read_tokens(const std::optional<Path>& file, bool may_be_bound);
  static const Grant* find_token(const Tokens& tokens, const Request& request);

  Tokens readers_;
  Tokens writers_;
  bool takes_certificates_;
};

}  // namespace gpuinv::collector
