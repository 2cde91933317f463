#include "render/slurm/files.h"

#include <set>

#include "base/hostlist.h"
#include "base/text.h"

namespace gpuinv {
namespace {

using SlurmNodes = std::vector<const SlurmNode*>;

std::string hostlist_of(const SlurmNodes& nodes) {
  std::vector<std::string_view> names;
  for (const SlurmNode* node : nodes) names.emplace_back(node->name);
  return fold_hostlist(names);
}

// The nodes with equal keys, in the order of each group's first.
template <class Key>
std::vector<SlurmNodes> group_nodes(const SlurmNodes& nodes, Key key_of) {
  std::map<decltype(key_of(*nodes.front())), std::size_t> positions;
  std::vector<SlurmNodes> groups;
  for (const SlurmNode* node : nodes) {
    const auto [position, is_new] = positions.try_emplace(key_of(*node), groups.size());
    if (is_new) groups.emplace_back();
    groups[position->second].push_back(node);
  }
  return groups;
}

std::vector<std::string> shared_type_warnings(const SlurmNodes& nodes) {
  std::map<std::string_view, std::set<std::string>> models;
  std::set<std::string_view> not_chosen;
  for (const SlurmNode* node : nodes) {
    for (const SlurmType& type : node->types) {
      models[type.name].insert(type.model);
      if (!type.from_settings) not_chosen.insert(type.name);
    }
  }
  std::vector<std::string> warnings;
  for (const auto& [type, names] : models) {
    if (names.size() < 2 || !not_chosen.contains(type)) continue;
    warnings.push_back(fmt::format("\"{}\" share the Type {}; slurm.types gives each its own",
                                   join({names.begin(), names.end()}, "\" and \""), type));
  }
  return warnings;
}

std::vector<std::string> warnings_of(const SlurmNodes& nodes) {
  std::map<std::string_view, SlurmNodes> concerned;
  for (const SlurmNode* node : nodes) {
    for (const std::string& warning : node->warnings) concerned[warning].push_back(node);
  }
  std::vector<std::string> warnings = shared_type_warnings(nodes);
  for (const auto& [warning, group] : concerned) {
    warnings.push_back(fmt::format("{}: {}", hostlist_of(group), warning));
  }
  return warnings;
}

SlurmNodes sorted_by_name(SlurmFleet fleet) {
  SlurmNodes nodes(fleet.begin(), fleet.end());
  std::ranges::sort(nodes, {}, &SlurmNode::name);
  return nodes;
}

std::string comment_lines(const SlurmNode& node, std::string_view prefix) {
  std::string lines;
  for (std::string comment : node.comments) {
    std::ranges::replace(comment, '\\', '/');  // A final backslash would continue the line.
    lines += fmt::format("# {}{}\n", prefix, comment);
  }
  return lines;
}

// All of a node line but its name.
std::string hardware_of(const SlurmNode& node, std::string_view features_key) {
  std::vector<std::string> keys;
  if (!node.cpus.empty()) keys.push_back(node.cpus);
  if (node.real_memory_mib) keys.push_back(fmt::format("RealMemory={}", *node.real_memory_mib));
  if (!node.gres.empty()) keys.push_back("Gres=" + node.gres);
  if (!node.features.empty()) keys.push_back(fmt::format("{}={}", features_key, node.features));
  if (!node.further_keys.empty()) keys.push_back(node.further_keys);
  return join(keys, " ");
}

std::string node_line(std::string_view names, const SlurmNode& node) {
  return std::string(trim(fmt::format("NodeName={} {}", names, hardware_of(node, "Features")))) +
         '\n';
}

// Equal machines differ by some megabytes of MemTotal. They share a line, with the least of them.
std::vector<SlurmNodes> group_by_memory(SlurmNodes nodes) {
  const auto memory = [](const SlurmNode* node) { return node->real_memory_mib.value_or(0); };
  std::ranges::stable_sort(nodes, {}, memory);
  std::vector<SlurmNodes> groups;
  for (const SlurmNode* node : nodes) {
    const auto least = groups.empty() ? 0 : memory(groups.back().front());
    if (groups.empty() || memory(node) - least > least / 200) groups.emplace_back();
    groups.back().push_back(node);
  }
  return groups;
}

}  // namespace

bool is_generated_gres_conf(std::string_view text) {
  return text.starts_with(trim(kGeneratedHeading));
}

// Node lines have no heading, but a shape: no comment, and the same keys in the same order.
bool is_generated_like(std::string_view old, std::string_view fresh) {
  if (is_generated_gres_conf(fresh)) return is_generated_gres_conf(old);
  const auto shape_of = [](const std::string& line) {
    std::string shape;
    for (const std::string& word : split(line, " ")) shape += word.substr(0, word.find('=')) + ' ';
    return shape;
  };
  std::set<std::string> shapes;
  for (const std::string& line : split(fresh, "\n")) shapes.insert(shape_of(line));
  return std::ranges::all_of(
      split(old, "\n"), [&](const std::string& line) { return shapes.contains(shape_of(line)); });
}

Rendered slurm_gres_conf(const SlurmNode& node) {
  std::string text =
      fmt::format("{}AutoDetect={}\n", kGeneratedHeading, node.autodetect ? "nvml" : "off");
  text += comment_lines(node, "");
  for (const std::string& line : node.gres_lines) text += line + '\n';
  return {text, warnings_of({&node})};
}

Rendered slurm_node_line(const SlurmNode& node) {
  return {node_line(node.name, node), warnings_of({&node})};
}

Rendered slurm_dynamic_conf(const SlurmNode& node) {
  return {hardware_of(node, "Feature") + '\n', warnings_of({&node})};
}

Rendered slurm_fleet_gres_conf(SlurmFleet fleet) {
  const SlurmNodes nodes = sorted_by_name(fleet);
  Rendered file{fmt::format("{}AutoDetect=off\n", kGeneratedHeading), warnings_of(nodes)};
  const auto content = [](const SlurmNode& node) {
    return std::tie(node.autodetect, node.gres_lines, node.comments);
  };
  for (const SlurmNodes& group : group_nodes(nodes, content)) {
    const SlurmNode& node = *group.front();
    const std::string names = hostlist_of(group);
    file.text += comment_lines(node, names + ": ");
    if (node.autodetect) file.text += fmt::format("NodeName={} AutoDetect=nvml\n", names);
    for (const std::string& line : node.gres_lines) {
      file.text += fmt::format("NodeName={} {}\n", names, line);
    }
  }
  return file;
}

Rendered slurm_fleet_node_lines(SlurmFleet fleet) {
  const SlurmNodes nodes = sorted_by_name(fleet);
  Rendered file{.warnings = warnings_of(nodes)};
  const auto kind = [](const SlurmNode& node) {
    return std::tie(node.cpus, node.gres, node.features, node.further_keys);
  };
  for (const SlurmNodes& alike : group_nodes(nodes, kind)) {
    for (const SlurmNodes& group : group_by_memory(alike)) {
      file.text += node_line(hostlist_of(group), *group.front());
    }
  }
  return file;
}

}  // namespace gpuinv
