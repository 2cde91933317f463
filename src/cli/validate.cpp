#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "inventory/document.h"
#include "sources/dumps/dump.h"

namespace gpuinv {
namespace {

bool holds_only_dumps(const std::string& bytes) {
  return std::ranges::all_of(node_texts_in(bytes), [](const NodeText& node) {
    return capture_of_dump(node.text, node.name).has_value();
  });
}

// One line for each fault, each naming the file.
std::string faults_of_file(const Path& file) {
  constexpr std::size_t kMostFaults = 200;
  std::string text;
  try {
    text = read_file(file, kMaxSavedBytes);
  } catch (const Error& error) {
    return fmt::format("{}\n", error.what());
  }
  try {
    // A dump is valid if it can be read, since gpuinv makes the inventory.
    if (!is_json_object(text) && holds_only_dumps(text)) return "";
    std::string lines;
    const auto faults = find_faults(parse_json(text), kMostFaults);
    for (const std::string& fault : faults)
      lines += fmt::format("{}: {}\n", input_name(file), fault);
    if (faults.size() == kMostFaults) lines += input_name(file) + ": there may be more faults\n";
    return lines;
  } catch (const Error& error) {
    return fmt::format("{}: {}\n", input_name(file), error.what());
  }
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
