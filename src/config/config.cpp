#include "config/config.h"

#include <unistd.h>

#include "base/text.h"

namespace gpuinv {
namespace {

std::string read_node_name(const Setting& value) {
  constexpr std::size_t kLongest = 255;
  std::string name = value.text();
  if (name.empty() || name.size() > kLongest || one_line(name) != name) {
    value.refuse("must be one line of 1 to 255 characters");
  }
  return name;
}

std::vector<std::string> read_finding_codes(const Setting& value, CodeCheck check) {
  for (const Setting& code : value.list()) {
    if (const auto cause = check != nullptr ? check(code.text()) : std::nullopt)
      code.refuse(*cause);
  }
  return value.texts();
}

}  // namespace

Config load_config(const std::optional<Path>& file, CodeCheck check_code) {
  Config config;
  if (!file && access(kDefaultConfigFile.data(), F_OK) != 0 && errno == ENOENT) return config;

  std::map<std::string_view, Setting::Reader> readers{
      {"node_name", [&](auto& value) { config.node_name = read_node_name(value); }},
      {"labels", [&](auto& value) { config.labels = value.text_map(); }},
      {"expect_gpus", [&](auto& value) { config.expect_gpus = value.integer(0, 4096); }},
      {"expect", [&](auto& value) { config.expect = value.path(); }},
      {"ignore", [&](auto& value) { config.ignore = read_finding_codes(value, check_code); }},
      {"exclude", [&](auto& value) { config.exclude = value.texts(); }},
      {"timeout", [&](auto& value) { config.timeout = value.duration(Duration(1)); }},
      {"wake", [&](auto& value) { config.wake = value.boolean(); }},
      {"faults", [&](auto& value) { config.faults = read_fault_settings(value); }},
      {"slurm", [&](auto& value) { config.slurm = read_slurm_settings(value); }},
      {"condor", [&](auto& value) { config.condor = read_condor_settings(value); }},
      {"kubernetes", [&](auto& value) { config.kubernetes = read_kubernetes_settings(value); }},
      {"server", [&](auto& value) { config.server = read_server_settings(value); }},
  };
  readers.merge(agent_setting_readers(config.agent));
  Setting::load(file.value_or(kDefaultConfigFile)).read(readers);
  return config;
}

}  // namespace gpuinv
