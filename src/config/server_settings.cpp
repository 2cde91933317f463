#include "config/server_settings.h"

namespace gpuinv {

ServerSettings read_server_settings(const Setting& section) {
  ServerSettings settings;
  const auto path = [](auto& field) { return [&](const Setting& value) { field = value.path(); }; };
  const auto duration = [](auto& field) {
    return [&](const Setting& value) { field = value.duration(kShortestServerDuration); };
  };
  section.read({
      {"listen", [&](auto& value) { settings.listen = value.text(); }},
      {"db",
       [&](const Setting& value) {
         settings.db = is_postgresql_url(value.text()) ? Path(value.text()) : value.path();
       }},
      {"cert_file", path(settings.cert_file)},
      {"key_file", path(settings.key_file)},
      {"client_ca_file", path(settings.client_ca_file)},
      {"write_token_file", path(settings.write_token_file)},
      {"read_token_file", path(settings.read_token_file)},
      {"allow_unauthenticated",
       [&](auto& value) { settings.allow_unauthenticated = value.boolean(); }},
      {"stale_after", duration(settings.stale_after)},
      {"request_timeout", duration(settings.request_timeout)},
      {"keep_inventories", duration(settings.keep_inventories)},
  });
  return settings;
}

}  // namespace gpuinv
