#include "config/server_settings.h"

namespace gpuinv {
namespace {

template <class Enum>
Enum read_named(const Setting& value, std::string_view names) {
  if (const auto named = parse_enum<Enum>(value.text())) return *named;
  value.refuse(fmt::format("must be {}", names));
}

ReceiverSettings read_receiver(const Setting& section) {
  ReceiverSettings receiver;
  auto readers = endpoint_readers(receiver.endpoint);
  readers.insert({
      {"url_file", [&](auto& value) { receiver.url_file = value.path(); }},
      {"format",
       [&](auto& value) {
         receiver.format = read_named<MessageFormat>(value, "json, slack or alertmanager");
       }},
      {"min_severity",
       [&](auto& value) {
         receiver.min_severity = read_named<Severity>(value, "info, warning or critical");
       }},
      {"group_wait", [&](auto& value) { receiver.group_wait = value.duration(Duration(10)); }},
  });
  section.read(readers);
  if (receiver.endpoint.url.empty() != receiver.url_file.has_value()) {
    section.refuse("needs a url or a url_file, and not both");
  }
  return receiver;
}

}  // namespace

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
      {"admin_token_file", path(settings.admin_token_file)},
      {"public_url", [&](auto& value) { settings.public_url = value.text(); }},
      {"notify",
       [&](const Setting& value) {
         value.for_each_item(
             [&](const Setting& one) { settings.notify.push_back(read_receiver(one)); });
       }},
      {"allow_unauthenticated",
       [&](auto& value) { settings.allow_unauthenticated = value.boolean(); }},
      {"stale_after", duration(settings.stale_after)},
      {"request_timeout", duration(settings.request_timeout)},
      {"keep_inventories", duration(settings.keep_inventories)},
  });
  return settings;
}

}  // namespace gpuinv
