#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "inventory/document.h"
#include "sources/dumps/dump.h"

namespace gpuinv {
namespace {

// One line for each fault, each starting with `name`.
std::string faults_of_node(const NodeText& node, const std::string& name) try {
  constexpr std::size_t kMostFaults = 200;
  // A dump is valid if it can be read, since gpuinv makes the inventory.
  if (!is_json_object(node.text) && capture_of_dump(node.text, node.name)) return "";
  std::string lines;
  const auto faults = find_faults(parse_json(node.text), kMostFaults);
  for (const std::string& fault : faults) lines += fmt::format("{}: {}\n", name, fault);
  if (faults.size() == kMostFaults) lines += name + ": there may be more faults\n";
  return lines;
} catch (const Error& error) {
  return fmt::format("{}: {}\n", name, error.what());
}

std::string faults_of_file(const Path& file) try {
  std::string lines;
  for (const NodeText& node : read_node_texts(file))
    lines += faults_of_node(node, input_name(file) + (node.name.empty() ? "" : ": " + node.name));
  return lines;
} catch (const Error& error) {
  return fmt::format("{}\n", error.what());
}

}  // namespace

Action declare_validate(CLI::App& command) {
  const auto files = std::make_shared<std::vector<std::string>>();
  command.add_option("FILE", *files, "An inventory (- is standard input)");
  return [files](Session& session) {
    std::vector<Path> all = session.options().from;
    all.insert(all.end(), files->begin(), files->end());
    if (all.empty()) throw UsageError("validate needs a file");
    std::string verdicts;
    int status = 0;
    for (const Path& file : all) {
      const std::string faults = faults_of_file(file);
      verdicts += faults.empty() ? input_name(file) + ": valid\n" : faults;
      if (!faults.empty()) status = 1;
    }
    session.print(verdicts);
    return status;
  };
}

}  // namespace gpuinv
