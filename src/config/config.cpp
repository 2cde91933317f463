#include "config/config.h"

#include <unistd.h>

#include "base/ids.h"
#include "config/keys.h"

namespace gpuinv {
namespace {

// The drop-ins of config.yaml are config.d/*.yaml.
std::vector<Path> drop_ins_of(const Path& file) {
  const Path folder = Path(file).replace_extension(".d");
  if (access(folder.c_str(), R_OK) != 0 && errno == EACCES) throw FileError("read", folder, errno);
  std::vector<Path> files;
  for (const std::string& name : list_folder(folder)) {
    if (!name.starts_with('.') && (name.ends_with(".yaml") || name.ends_with(".yml"))) {
      files.push_back(folder / name);
    }
  }
  return files;
}

Setting load_files(const std::optional<Path>& named, ConfigUser user,
                   std::vector<std::string>& warnings, ConfigFaults& faults) {
  Setting all;
  const bool is_command = user == ConfigUser::command || user == ConfigUser::judge;
  const auto unless_forbidden = [&](const std::function<void()>& step) {
    faults.attempt([&] {
      try {
        step();
      } catch (const FileError& error) {
        if (error.error_number() != EACCES || !is_command) throw;
        warnings.push_back(fmt::format("{}; going on without it", error.what()));
      }
    });
  };
  const Path file = named.value_or(kDefaultConfigFile);
  if (named && user == ConfigUser::judge) {
    faults.attempt([&] { all.load(file); });
  } else if (named) {
    all.load(file);
  } else if (access(file.c_str(), F_OK) == 0 || errno != ENOENT) {
    unless_forbidden([&] { all.load(file); });
  }
  if (!warnings.empty() && access(file.parent_path().c_str(), X_OK) != 0) return all;
  unless_forbidden([&] {
    for (const Path& drop_in : drop_ins_of(file)) unless_forbidden([&] { all.load(drop_in); });
  });
  return all;
}

Config read_config(const Setting& all, CodeCheck check_code, ConfigFaults& faults) {
  Config config;
  Keys readers = common_keys(config, check_code);
  readers.merge(agent_keys(config.agent));

  std::string judging = GPUINV_VERSION;
  for (const char* key : {"slurm", "profiles", "ignore"}) {
    readers[key] = [&judging, read = readers[key]](const Setting& value) {
      read(value);
      judging += value.dump();
    };
  }

  faults.attempt([&] { all.read(readers); });
  config.judging_digest = hash_text(judging);
  return config;
}

// The program whose key it is, or `otherwise` for one that all read.
ConfigUser owner_of(const ConfigFault& fault, ConfigUser otherwise) {
  if (fault.key == "server") return ConfigUser::collector;
  AgentSettings unused;
  return agent_keys(unused).contains(fault.key) ? ConfigUser::agent : otherwise;
}

}  // namespace

Config load_config(const std::optional<Path>& file, ConfigUser user, CodeCheck check_code) {
  ConfigFaults faults;
  std::vector<std::string> warnings;
  const Setting all = load_files(file, user, warnings, faults);
  Config config = read_config(all, check_code, faults);
  std::erase_if(faults.list, [&](const ConfigFault& fault) {
    if (user == ConfigUser::all || owner_of(fault, user) == user) return false;
    warnings.push_back(fault.message);
    return true;
  });
  if (user != ConfigUser::judge) faults.throw_if_any();

  // A fault discards the whole list or mapping around it. So the files are read again without the
  // refused values, until no new fault appears.
  for (std::size_t refused = 0; refused != all.refused_so_far();) {
    refused = all.refused_so_far();
    ConfigFaults consequences;
    config = read_config(all, check_code, consequences);
  }
  config.warnings = std::move(warnings);
  for (const ConfigFault& fault : faults.list) config.mistakes.push_back(fault.message);
  return config;
}

}  // namespace gpuinv
