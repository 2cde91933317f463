#pragma once

#include <optional>

#include "config/setting.h"

namespace gpuinv {

// The collector's section. Each key is also a flag of gpuinv-collector.
struct ServerSettings {
  std::string listen = "127.0.0.1:8790";
  Path db = "gpuinv.db";  // Or a URL of PostgreSQL.
  std::optional<Path> cert_file;
  std::optional<Path> key_file;
  std::optional<Path> client_ca_file;
  std::optional<Path> write_token_file;
  std::optional<Path> read_token_file;
  bool allow_unauthenticated = false;
  Duration stale_after = std::chrono::minutes(20);
  Duration request_timeout = std::chrono::seconds(30);
  std::optional<Duration> keep_inventories;  // Without it, for ever.
};

inline constexpr Duration kShortestServerDuration = std::chrono::seconds(1);

inline bool is_postgresql_url(std::string_view db) {
  return db.starts_with("postgresql://") || db.starts_with("postgres://");
}

ServerSettings read_server_settings(const Setting& section);

}  // namespace gpuinv
