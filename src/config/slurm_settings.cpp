#include "config/slurm_settings.h"

#include "base/error.h"
#include "base/find.h"
#include "base/text.h"

namespace gpuinv {
namespace {

constexpr SlurmNodeKey kNodeKeys[] = {{"NodeName", false, true},
                                      {"Boards", true, true},
                                      {"CoresPerSocket", true, true},
                                      {"CPUs", true, true},
                                      {"Feature", false, true},
                                      {"Features", false, true},
                                      {"Gres", false, true},
                                      {"Procs", true, true},
                                      {"RealMemory", true, true},
                                      {"Sockets", true, true},
                                      {"SocketsPerBoard", true, true},
                                      {"ThreadsPerCore", true, true},
                                      {"CoreSpecCount", true},
                                      {"MemSpecLimit", true},
                                      {"RestrictedCoresPerGPU", true},
                                      {"TmpDisk", true},
                                      {"Weight", true},
                                      {"BcastAddr"},
                                      {"CpuBind"},
                                      {"CPUSpecList"},
                                      {"GresConf"},
                                      {"NodeAddr"},
                                      {"NodeHostname"},
                                      {"Parameters"},
                                      {"Port"},
                                      {"Reason"},
                                      {"State"},
                                      {"Topology"},
                                      {"TRESWeights"}};

constexpr std::size_t kLongestSlurmValue = 64;

// Replaces each {NAME} by what `value_of` gives for it.
std::optional<std::string> fill_in(std::string_view text, const auto& value_of) {
  std::string filled;
  for (auto open = text.find('{'); open != text.npos; open = text.find('{')) {
    const auto close = text.find('}', open);
    if (close == text.npos) break;
    const std::optional<std::string> value = value_of(text.substr(open + 1, close - open - 1));
    if (!value) return std::nullopt;
    filled.append(text.substr(0, open)).append(*value);
    text.remove_prefix(close + 1);
  }
  return filled.append(text);
}

std::string with_any_labels(std::string_view text) {
  return *fill_in(text, [](std::string_view) { return "1"; });
}

}  // namespace

void set_slurm_type(SlurmSettings& settings, const std::string& model, const std::string& type) {
  if (type.size() > kLongestSlurmValue || !is_made_of(type, "_.+-")) {
    throw Error("'{}' is no Type: use 1 to 64 letters, digits, '_', '.', '+' and '-'",
                one_line(type));
  }
  if (type.find_first_not_of("0123456789") == type.npos) {
    throw Error("'{0}' is no Type: Slurm reads gpu:{0} as a count", type);
  }
  settings.types[model] = type;
}

void add_slurm_feature(SlurmSettings& settings, const std::string& feature) {
  if (!is_made_of(with_any_labels(feature), "_.:=+-")) {
    throw Error(
        "'{}' is no feature that a job can ask for: use letters, digits, {{LABEL}} and _.:=+-",
        one_line(feature));
  }
  settings.features.push_back(feature);
}

void set_slurm_node_key(SlurmSettings& settings, const std::string& key, const std::string& value) {
  const SlurmNodeKey* row = find_slurm_node_key(key);
  if (row == nullptr) {
    throw Error("Slurm's node line has no key '{}'{}", one_line(key),
                did_you_mean(key, slurm_node_key_names()));
  }
  if (row->is_generated) throw Error("gpuinv writes {} itself", row->name);
  const std::string sample = with_any_labels(value);
  if (row->is_number ? !parse_number<std::uint32_t>(sample) : !is_made_of(sample, "_.:=+-,/")) {
    throw Error("'{}' is no value of {}, which takes {}", one_line(value), row->name,
                row->is_number ? "a whole number" : "letters, digits and _.:=+-,/");
  }
  settings.node_keys[std::string(row->name)] = value;
}

std::optional<std::string> with_labels(
    std::string_view text, const std::map<std::string, std::string, std::less<>>& labels) {
  return fill_in(text, [&](std::string_view name) -> std::optional<std::string> {
    const auto label = labels.find(name);
    if (label == labels.end() || label->second.empty()) return std::nullopt;
    std::string value = label->second.substr(0, kLongestSlurmValue);
    for (char& letter : value) {
      if (!is_made_of({&letter, 1}, "_.-")) letter = '_';
    }
    return value;
  });
}

std::vector<std::string> slurm_node_key_names() { return as_texts(kNodeKeys, &SlurmNodeKey::name); }

const SlurmNodeKey* find_slurm_node_key(std::string_view name) {
  return find_by(
      kNodeKeys, [](const SlurmNodeKey& key) { return to_lower(key.name); }, to_lower(name));
}

}  // namespace gpuinv
