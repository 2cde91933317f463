#include "config/keys.h"

#include <sys/stat.h>

#include "base/find.h"
#include "base/text.h"

namespace gpuinv {
namespace {

using Reader = Setting::Reader;

constexpr std::chrono::seconds kSecond{1};

// A reader for the field. `read` takes a Setting and the limits, and gives the field's value.
Reader into(auto& field, auto read, auto... limits) {
  return [=, &field](const Setting& value) { field = std::invoke(read, value, limits...); };
}

Reader flag(bool& field) { return into(field, &Setting::boolean); }
Reader path(auto& field) { return into(field, &Setting::path); }
Reader duration(auto& field, Duration least) { return into(field, &Setting::duration, least); }

Reader parsed_by(auto parse, Portion& field) {
  return [parse, &field](const Setting& value) { field = value.parsed(parse); };
}

// `names` is for the message.
template <class Enum>
Reader one_of(std::string_view names, Enum& field) {
  return [names, &field](const Setting& value) {
    const auto named = parse_enum<Enum>(value.text());
    if (!named) value.refuse(fmt::format("must be {}", names));
    field = *named;
  };
}

Reader section(Keys keys) {
  return [keys = std::move(keys)](const Setting& value) { value.read(keys); };
}

// A list of sections, of which no two have the same `key`.
template <class Item, class Key>
Reader distinct(std::vector<Item>& items, Item (*read_item)(const Setting&), Key Item::*key,
                std::string_view key_name) {
  return [=, &items](const Setting& list) {
    list.for_each_item([&](const Setting& entry) {
      Item item = read_item(entry);
      if (find_by(items, key, item.*key))
        entry.refuse(fmt::format("repeats an earlier {}", key_name));
      items.push_back(std::move(item));
    });
  };
}

// Addresses and headers can hold secrets, so no refusal here quotes its value.
std::string read_one_line(const Setting& value) {
  std::string text = value.text();
  if (one_line(text) != text) value.refuse("must be one line without control characters");
  return text;
}

bool is_plain_name(std::string_view name) { return is_made_of(name, "-_."); }

std::string read_credential_name(const Setting& value) {
  if (!is_plain_name(value.text())) value.refuse("must be a name, as in LoadCredential=NAME:FILE");
  return value.text();
}

std::vector<std::string> read_headers(const Setting& mapping) {
  std::vector<std::string> headers;
  mapping.for_each([&](const std::string& name, const Setting& value) {
    if (!is_plain_name(name)) value.refuse("is not the name of a header");
    if (to_lower(name).starts_with("content-") || to_lower(name) == "transfer-encoding") {
      value.refuse("describes the body, so the agent sets it");
    }
    headers.push_back(name + ": " + read_one_line(value));
  });
  return headers;
}

// Where and how to send a request.
Keys endpoint_keys(Endpoint& endpoint) {
  const auto read_url = [&](const Setting& value) {
    const std::string url = read_one_line(value);
    if (!is_web_address(url))
      value.refuse("must be an address such as https://HOST/api/v1/inventories");
    endpoint.url = url;
    endpoint.url_place = value.place();
  };
  return {{"url", read_url},
          {"token_file", path(endpoint.token_file)},
          {"token_credential", into(endpoint.token_credential, read_credential_name)},
          {"ca_file", path(endpoint.ca_file)},
          {"cert_file", path(endpoint.cert_file)},
          {"key_file", path(endpoint.key_file)},
          {"headers", into(endpoint.headers, read_headers)},
          {"proxy", into(endpoint.proxy, read_one_line)},
          {"timeout", duration(endpoint.timeout, Duration(1))},
          {"max_backoff", duration(endpoint.max_backoff, Duration(10))}};
}

Endpoint read_collector(const Setting& entry) {
  Endpoint collector;
  Keys keys = endpoint_keys(collector);
  keys["compress"] = flag(collector.compress);
  entry.read(keys);
  if (collector.url.empty()) entry.refuse("needs a url");
  if (collector.token_file && collector.token_credential) {
    entry.refuse("takes token_file or token_credential, not both");
  }
  if (collector.key_file && !collector.cert_file) entry.refuse("key_file needs a cert_file");
  return collector;
}

mode_t read_mode(const Setting& value) {
  const std::string text = value.text();
  const auto mode = parse_number<mode_t>(text.starts_with("0o") ? text.substr(2) : text, 8);
  // The agent reads the file back, to see whether it has changed.
  if (!mode || *mode > ACCESSPERMS || (*mode & S_IRUSR) == 0) {
    value.refuse("must be an octal mode that lets the owner read, such as 0644");
  }
  return *mode;
}

FileSettings read_output_file(const Setting& entry) {
  FileSettings file;
  const auto read_command = [&](const Setting& value) {
    file.on_change = value.texts();
    file.on_change_setting = value;
  };
  entry.read({{"format", into(file.format, std::identity())},
              {"path", path(file.path)},
              {"mode", into(file.mode, read_mode)},
              {"on_change", read_command},
              {"on_change_timeout", duration(file.on_change_timeout, Duration(1))}});
  if (!file.format || file.path.empty()) entry.refuse("needs a format and a path");
  return file;
}

ReceiverSettings read_receiver(const Setting& entry) {
  ReceiverSettings receiver;
  Keys keys = endpoint_keys(receiver.endpoint);
  keys.insert({{"url_file", path(receiver.url_file)},
               {"format", one_of("json, slack or alertmanager", receiver.format)},
               {"min_severity", one_of("info, warning or critical", receiver.min_severity)},
               {"group_wait", duration(receiver.group_wait, Duration(10))}});
  entry.read(keys);
  if (receiver.endpoint.url.empty() != receiver.url_file.has_value()) {
    entry.refuse("needs a url or a url_file, and not both");
  }
  return receiver;
}

Keys server_keys(ServerSettings& server) {
  const auto read_db = [](const Setting& value) {
    return is_postgresql_url(value.text()) ? Path(value.text()) : value.path();
  };
  const auto read_receivers = [&](const Setting& list) {
    list.for_each_item([&](const Setting& one) { server.notify.push_back(read_receiver(one)); });
  };
  return {{"listen", into(server.listen, &Setting::text)},
          {"db", into(server.db, read_db)},
          {"cert_file", path(server.cert_file)},
          {"key_file", path(server.key_file)},
          {"client_ca_file", path(server.client_ca_file)},
          {"write_token_file", path(server.write_token_file)},
          {"read_token_file", path(server.read_token_file)},
          {"admin_token_file", path(server.admin_token_file)},
          {"public_url", into(server.public_url, &Setting::text)},
          {"notify", read_receivers},
          {"allow_unauthenticated", flag(server.allow_unauthenticated)},
          {"stale_after", duration(server.stale_after, kShortestServerDuration)},
          {"request_timeout", duration(server.request_timeout, kShortestServerDuration)},
          {"keep_inventories", duration(server.keep_inventories, kShortestServerDuration)}};
}

std::map<int, Severity> read_severities(const Setting& table) {
  std::map<int, Severity> severities;
  table.for_each([&](const std::string& key, const Setting& value) {
    const auto code = parse_number<int>(key);
    if (!code || *code < 0) value.refuse("is no code; give its number");
    one_of("info, warning or critical", severities[*code])(value);
  });
  return severities;
}

Keys fault_keys(FaultSettings& faults) {
  return {{"severity", section({{"xid", into(faults.xid_severities, read_severities)},
                                {"sxid", into(faults.sxid_severities, read_severities)}})},
          {"remember_cards", flag(faults.remember_cards)},
          {"share_processes", flag(faults.share_processes)}};
}

Keys slurm_keys(SlurmSettings& slurm) {
  const auto each_pair = [&](auto set) {
    return [&slurm, set](const Setting& pairs) {
      pairs.for_each([&](const std::string& key, const Setting& value) {
        value.parsed([&](const std::string& text) { set(slurm, key, text); });
      });
    };
  };
  const auto read_features = [&](const Setting& list) {
    list.for_each_item([&](const Setting& value) {
      value.parsed([&](const std::string& text) { add_slurm_feature(slurm, text); });
    });
  };
  return {{"reserve_memory", parsed_by(parse_memory_reserve, slurm.reserve_memory)},
          {"drain_at_most", parsed_by(parse_node_limit, slurm.drain_at_most)},
          {"types", each_pair(set_slurm_type)},
          {"features", read_features},
          {"node_keys", each_pair(set_slurm_node_key)},
          {"shards", into(slurm.shards, &Setting::integer, 0, kMaxShardsPerGpu)},
          {"static_mig", flag(slurm.static_mig)},
          {"constrained_devices", flag(slurm.constrained_devices)},
          {"skip_failed", flag(slurm.skip_failed)}};
}

Keys repair_keys(RepairSettings& repair) {
  return {{"at_once", parsed_by(parse_node_limit, repair.at_once)},
          {"settle", duration(repair.settle, {})},
          {"test", duration(repair.test, kSecond)},
          {"deadline", duration(repair.deadline, kSecond)},
          {"attempts", into(repair.attempts, &Setting::integer, 1, 100)},
          {"command", into(repair.command, &Setting::text)}};
}

CondorSettings read_condor_flags(const Setting& value) {
  const std::vector<std::string> words = value.texts();
  try {
    return parse_condor_flags(words);
  } catch (const Error& error) {
    value.refuse(error.what());
  }
}

Keys kubernetes_keys(KubernetesSettings& kubernetes) {
  return {{"gfd", flag(kubernetes.gfd)},
          {"mig_strategy", one_of("none, single or mixed", kubernetes.mig_strategy)},
          {"taint_at_most", parsed_by(parse_node_limit, kubernetes.taint_at_most)},
          {"expire_after", duration(kubernetes.expire_after, kSecond)}};
}

std::string read_node_name(const Setting& value) {
  constexpr std::size_t kLongest = 255;
  std::string name = value.text();
  if (name.empty() || name.size() > kLongest || one_line(name) != name) {
    value.refuse("must be one line of 1 to 255 characters");
  }
  return name;
}

std::vector<std::string> read_finding_codes(const Setting& value, CodeCheck check) {
  value.for_each_item([&](const Setting& code) {
    if (const auto cause = check(code.text())) code.refuse(*cause);
  });
  return value.texts();
}

}  // namespace

bool is_web_address(const std::string& url) {
  const auto has_host_after = [&](std::string_view scheme) {
    return to_lower(url).starts_with(scheme) && url.size() > scheme.size() &&
           url.find_first_of("/?#:", scheme.size()) != scheme.size();
  };
  return (has_host_after("http://") || has_host_after("https://")) && !contains(url, ' ') &&
         one_line(url) == url;
}

Keys agent_keys(AgentSettings& agent) {
  const Keys spool{{"max_reports", into(agent.spool.max_reports, &Setting::integer, 1, 1'000'000)},
                   {"max_size", into(agent.spool.max_size, &Setting::size)}};
  return {{"interval", duration(agent.interval, kSecond)},
          {"full_scan_interval", duration(agent.full_scan_interval, kSecond)},
          {"sysfs_only", flag(agent.sysfs_only)},
          {"state_dir", path(agent.state_dir)},
          {"run_dir", path(agent.run_dir)},
          {"spool", section(spool)},
          {"collectors", distinct(agent.collectors, read_collector, &Endpoint::url, "url")},
          {"files", distinct(agent.files, read_output_file, &FileSettings::path, "path")}};
}

Keys common_keys(Config& config, CodeCheck check_code) {
  return {{"node_name", into(config.node_name, read_node_name)},
          {"labels", into(config.labels, &Setting::text_map)},
          {"expect_gpus", into(config.expect_gpus, &Setting::integer, 0, 4096)},
          {"expect", path(config.expect)},
          {"ignore", into(config.ignore, read_finding_codes, check_code)},
          {"exclude", into(config.exclude, &Setting::texts)},
          {"profiles", into(config.profiles, read_profiles)},
          {"timeout", duration(config.timeout, Duration(1))},
          {"wake", flag(config.wake)},
          {"faults", section(fault_keys(config.faults))},
          {"slurm", section(slurm_keys(config.slurm))},
          {"repair", section(repair_keys(config.repair))},
          {"condor", section({{"flags", into(config.condor, read_condor_flags)}})},
          {"kubernetes", section(kubernetes_keys(config.kubernetes))},
          {"server", section(server_keys(config.server))}};
}

}  // namespace gpuinv
